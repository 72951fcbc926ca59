#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace perflet::cli {

struct Option {
  // `letter` is 0 if there is no short form, and `value` is empty if the option takes none. One
  // in brackets, as in "[=LEVEL]", may be left out.
  char letter;
  std::string name;
  std::string value;
  std::string help;
  std::function<void(const std::string& value)> apply;
};

// All that is known about a command's interface, from which both parsing and help follow.
struct Command {
  std::string name;
  std::string summary;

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

// Applies `arguments`, which follow the command's name, and runs the command or prints its help.
int execute(const Command& command, std::span<const std::string> arguments);

std::string help_for(const Command& command);

inline auto set(bool& flag) {
  return [&flag](const std::string&) { flag = true; };
}

inline auto assign(std::string& target) {
  return [&target](const std::string& value) { target = value; };
}

template <std::integral Integer>
Integer positive_number(std::string_view text) {
  const auto number = parse_integer<Integer>(text);
  if (!number || *number <= 0) throw Error::usage("`{}` is not a positive number", text);
  return *number;
}

// The items of a list with commas between. There is at least one.
std::vector<std::string_view> items_of(std::string_view list);

// Such as "0,2-3".
std::vector<int> parse_cpus(std::string_view text);

Option compression_option(std::optional<int>& level);
Option quiet_option();
Option verbose_option();

}  // namespace perflet::cli
