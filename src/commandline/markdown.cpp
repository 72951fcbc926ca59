
#include <utility>

#include "base/format.h"
#include "commandline/manual.h"

namespace perflet::commandline {
namespace {

std::string table_head(std::string_view first, std::string_view second) {
  return formatted("\n| {} | {} |\n|---|---|\n", first, second);
}

std::string row(std::string_view term, std::string_view meaning) {
  return formatted("| `{}` | {} |\n", term, meaning);
}

std::string table(std::string_view title, std::span<const Entry> entries) {
  std::string text = table_head(title, "Meaning");
  for (const auto& [term, meaning] : entries) text += row(term, meaning);
  return text;
}

}  // namespace

std::string markdown(const Program& program) {
  std::string text =
      "# Commands\n\n<!-- Made by `perflet help --format markdown`, from src/cli. -->\n\n"
      "`perflet COMMAND --help` and `man perflet-COMMAND` say the same as this page.\n" +
      table_head("Command", "Job");
  for (const Command& command : program.commands) {
    text += formatted("| [`{0}`](#{0}) | {1} |\n", command.name, command.summary);
  }
  text += table("Exit status", program.statuses) + table("Variable", program.variables);
  for (const Command& command : program.commands) text += "\n" + markdown(command);
  return text;
}

std::string markdown(const Command& command) {
  std::string text =
      formatted("## {}\n\n`{}`\n\n{}", command.name, command.usage(), command.description);
  for (std::string_view before = " See "; const std::string_view page : command.pages) {
    text += formatted("{0}[{1}]({1}.md)", std::exchange(before, ", "), page);
  }

  text += command.pages.empty() ? "\n\n```sh\n" : ".\n\n```sh\n";
  for (const auto& [line, meaning] : command.examples) {
    text += formatted("# {}\n{}\n", meaning, line);
  }
  text += "```\n";

  for (const auto& [heading, options] : command.sections()) {
    text += table_head(heading, "Meaning");
    for (const Option* option : options) text += row(synopsis_of(*option), option->help);
  }
  return text;
}

}  // namespace perflet::commandline
