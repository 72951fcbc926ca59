
#include "base/format.h"
#include "base/text.h"
#include "commandline/manual.h"

namespace perflet::commandline {
namespace {

constexpr size_t line_width = 100;
constexpr size_t help_column = 32;

// For text that starts at the column `indent`.
std::string wrapped(std::string_view text, size_t indent) {
  std::string result;
  size_t column = indent;
  for (const std::string_view word : split(text, " ")) {
    if (column > indent) {
      const bool fits = column + 1 + word.size() <= line_width;
      result += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    result += word;
    column += word.size();
  }
  return result + "\n";
}

std::string line_for(const Option& option) {
  std::string line = (option.letter != 0 ? "  " : "      ") + synopsis_of(option);
  line += line.size() + 2 <= help_column ? std::string(help_column - line.size(), ' ')
                                         : "\n" + std::string(help_column, ' ');
  return line + wrapped(option.help, help_column);
}

}  // namespace

std::string synopsis_of(const Option& option) {
  return formatted("{}--{}{}{}", option.letter != 0 ? formatted("-{}, ", option.letter) : "",
                   option.name, option.value.empty() || option.has_optional_value() ? "" : " ",
                   option.value);
}

std::string help_text(const Program& program) {
  std::string text = "usage: perflet COMMAND [OPTIONS]\n\n";
  for (const Command& command : program.commands) {
    text += formatted("  {:11} {}\n", command.name, command.summary);
  }
  return text + "\n`perflet COMMAND --help` lists a command's options.\n";
}

std::string help_text(const Command& command) {
  std::string text = formatted("usage: {}\n\n{}", command.usage(), wrapped(command.description, 0));
  for (const auto& [heading, options] : command.sections()) {
    text += formatted("\n{}:\n", heading);
    for (const Option* option : options) text += line_for(*option);
  }

  text += "\nExamples:\n";
  for (const auto& [line, meaning] : command.examples) {
    text += formatted("  {}\n      {}", line, wrapped(meaning, 6));
  }
  return text;
}

}  // namespace perflet::commandline
