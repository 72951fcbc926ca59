
#include "base/format.h"
#include "base/version.h"
#include "commandline/manual.h"

namespace perflet::commandline {
namespace {

// Text that must come out as it would be typed. Left alone, roff makes dashes and quotes curly.
std::string literal(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\':
        result += "\\e";
        break;
      case '-':
        result += "\\-";
        break;
      case '\'':
        result += "\\(aq";
        break;
      case '~':
        result += "\\(ti";
        break;
      default:
        result += c;
    }
  }
  return result;
}

std::string paragraph(std::string_view prose) {
  std::string result;
  bool is_code = false;
  for (const char c : literal(prose)) {
    if (c == '`') is_code = !is_code;
    result += c != '`' ? std::string(1, c) : is_code ? "\\fB" : "\\fR";
  }
  return result + "\n";
}

std::string tagged(std::string_view term, std::string_view meaning) {
  return formatted(".TP\n\\fB{}\\fR\n{}", literal(term), paragraph(meaning));
}

std::string section(std::string_view title, std::span<const Entry> entries) {
  std::string text = formatted(".SH {}\n", title);
  for (const auto& [term, meaning] : entries) text += tagged(term, meaning);
  return text;
}

std::string opening(std::string_view name, std::string summary, std::string_view usage,
                    std::string_view description) {
  std::string title(name);
  for (char& c : title) c = static_cast<char>(std::toupper(c));
  summary[0] = static_cast<char>(std::tolower(summary[0]));
  return formatted(
      ".TH {} 1 \"\" \"perflet {}\" \"perflet manual\"\n.nh\n.ad l\n"
      ".SH NAME\n{} \\- {}\n.SH SYNOPSIS\n\\fB{}\\fR\n.SH DESCRIPTION\n{}",
      title, version(), name, summary, literal(usage), paragraph(description));
}

}  // namespace

std::string man_page(const Program& program) {
  std::string text = opening("perflet", std::string(program.summary), "perflet COMMAND [OPTIONS]",
                             program.description);
  text += ".SH COMMANDS\n";
  for (const Command& command : program.commands) {
    text += formatted(".TP\n.BR perflet-{} (1)\n{}", command.name, paragraph(command.summary));
  }
  return text + section("EXIT STATUS", program.statuses) +
         section("ENVIRONMENT", program.variables) + ".SH SEE ALSO\n.BR perf (1)\n.PP\n" +
         paragraph(
             "The manual starts at `share/doc/perflet/README.md`, and ready scriptlets are in "
             "`share/perflet/examples`, both under the prefix where perflet is installed.");
}

std::string man_page(const Command& command) {
  std::string text =
      opening("perflet-" + command.name, command.summary, command.usage(), command.description);
  text += ".SH OPTIONS\n";
  const std::vector<Command::Section> sections = command.sections();
  for (const auto& [heading, options] : sections) {
    if (sections.size() > 1) text += formatted(".SS {}\n", heading);
    for (const Option* option : options) text += tagged(synopsis_of(*option), option->help);
  }

  text += section("EXAMPLES", command.examples) + ".SH SEE ALSO\n.BR perflet (1)\n";
  if (command.pages.empty()) return text;
  return text + ".PP\n" +
         paragraph(
             formatted("`{}.md` in `share/doc/perflet/docs`", joined(command.pages, ".md`, `")));
}

}  // namespace perflet::commandline
