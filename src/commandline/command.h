#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// All that is known about the program's interface. Parsing, help, the man pages and the shells'
// completions follow from it. In its prose, `code` is between backticks.
namespace perflet::commandline {

struct Option {
  bool has_optional_value() const { return value.starts_with('['); }

  // `letter` is 0 if there is no short form.
  char letter;
  std::string name;

  // Empty if the option takes none. One in brackets, as in "[=LEVEL]", may be left out. Shells
  // know how to complete some, such as FILE and EVENTS.
  std::string value;

  std::string help;
  std::function<void(const std::string& value)> apply;

  // Words for shells to offer as the value, with spaces between, or commas if it takes several.
  std::string choices = {};

  // What it is listed under.
  std::string_view heading = {};
};

// An example and what it does, or a variable and what it means.
struct Entry {
  std::string_view term;
  std::string_view meaning;
};

struct Command {
  // As in "perflet test [OPTIONS] [PATTERN...]".
  std::string usage() const;

  // The options under each heading, in the order in which the headings first appear.
  struct Section {
    std::string_view heading;
    std::vector<const Option*> options;
  };
  std::vector<Section> sections() const;

  std::string name;
  std::string summary;
  std::string_view description;
  std::vector<Entry> examples;

  // The names of the pages in docs/ that say more.
  std::vector<std::string_view> pages;

  // As the usage line shows them. A command with none refuses any.
  std::string operands;

  // The first operand starts another program's command line, so options end there.
  bool runs_a_program = false;

  std::vector<Option> options;

  // The options of perf's command of this name that perflet lacks, such as "-b --branch-any".
  // They are refused by name, and never taken as abbreviations of others.
  std::string_view lacks;

  // Returns the exit status.
  std::function<int(std::span<const std::string> operands)> run;
};

struct Program {
  // Throws if there is none.
  const Command& find(std::string_view name) const;

  std::string_view summary;
  std::string_view description;
  std::vector<Command> commands;
  std::vector<Entry> statuses;
  std::vector<Entry> variables;
};

// Appends `more` to `options`, and lists those that have no heading yet under this one.
void add(std::vector<Option>& options, std::string_view heading, std::vector<Option> more);

inline auto set(bool& flag) {
  return [&flag](const std::string&) { flag = true; };
}

inline auto assign(std::string& target) {
  return [&target](const std::string& value) { target = value; };
}

}  // namespace perflet::commandline
