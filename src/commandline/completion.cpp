
#include <algorithm>
#include <array>

#include "base/embedded_file.h"
#include "base/format.h"
#include "base/text.h"
#include "commandline/manual.h"

namespace perflet::commandline {

std::span<const EmbeddedFile> completion_scripts();

namespace {

// What each shell is told to offer for a value or an operand.
struct Offer {
  std::string bash;
  std::string zsh;
};

Offer offer_for(std::string_view value) {
  static const std::array<std::pair<std::string_view, Offer>, 7> offers{{
      {"FILE OTHER", {"files", "_files"}},
      {"FOLDER", {"folders", "_files -/"}},
      {"FILE.c", {"scriptlets", "_files -g \"*.[co]\""}},
      {"PIDS", {"processes", "_sequence _pids"}},
      {"USER", {"users", "_users"}},
      {"PROGRAM BINARY", {"programs", "_command_names -e"}},
      {"EVENTS", {"events", "_perflet_events"}},
  }};
  for (const auto& [names, offer] : offers) {
    if (std::ranges::contains(split(names, " "), value)) return offer;
  }
  return {"nothing", " "};
}

Offer offer_of_words(std::string_view words) {
  const std::string each = joined(split(words, ", "), " ");
  return {"=" + each, formatted("{}compadd - {}", words.contains(',') ? "_sequence " : "", each)};
}

Offer offer_for(const Option& option) {
  return option.choices.empty() ? offer_for(option.value) : offer_of_words(option.choices);
}

Offer offer_for_operands(const Command& command, const Program& program) {
  if (command.runs_a_program) return {"command", "_normal"};
  if (command.operands.contains("FILE.c")) return offer_for("FILE.c");
  if (command.operands.contains("PATTERN")) return offer_for("EVENTS");

  std::string names;
  for (const Command& other : program.commands) names += other.name + " ";
  return offer_of_words(trim(names));
}

std::string quoted_for_shell(std::string_view text) {
  std::string result = "'";
  for (const char c : text) result += c == '\'' ? "'\\''" : std::string(1, c);
  return result + "'";
}

std::string bash_tables(const Command& command, const Program& program) {
  std::string text;
  const auto add_value = [&](const std::string& key, const Offer& offer) {
    text += formatted("_perflet_values['{}']='{}'\n", key, offer.bash);
  };
  std::string flags = "--help";
  for (const Option& option : command.options) {
    flags += " --" + option.name;
    if (option.value.empty()) continue;

    const bool is_optional = option.has_optional_value();
    add_value(formatted("{} --{}{}", command.name, option.name, is_optional ? "=" : ""),
              offer_for(option));
    if (option.letter != 0 && !is_optional) {
      add_value(formatted("{} -{}", command.name, option.letter), offer_for(option));
    }
  }
  if (!command.operands.empty()) add_value(command.name, offer_for_operands(command, program));
  return text + formatted("_perflet_options[{}]='{}'\n", command.name, flags);
}

// In the language of zsh's _arguments. Every option may be repeated.
std::vector<std::string> zsh_specs(const Option& option) {
  std::string rest = "[";
  for (const char c : option.help) {
    if (c != '`') rest += c == '[' || c == ']' || c == ':' ? std::string{'\\', c} : std::string{c};
  }
  rest += "]";

  const bool has_value = !option.value.empty();
  const bool is_optional = option.has_optional_value();
  if (has_value) {
    rest += formatted("{}{}:{}", is_optional ? "::" : ":", split(option.value, "[=]").front(),
                      offer_for(option).zsh);
  }
  std::vector specs{formatted("*--{}{}{}", option.name,
                              !has_value    ? ""
                              : is_optional ? "=-"
                                            : "=",
                              rest)};
  if (option.letter != 0) {
    specs.push_back(formatted("*-{}{}{}", option.letter,
                              !has_value    ? ""
                              : is_optional ? "-"
                                            : "+",
                              rest));
  }
  return specs;
}

std::string zsh_case(const Command& command, const Program& program) {
  std::vector<std::string> specs{"--help[List the options]"};
  for (const Option& option : command.options) {
    std::ranges::move(zsh_specs(option), std::back_inserter(specs));
  }
  if (!command.operands.empty()) {
    specs.push_back(formatted("{}:{}", command.runs_a_program ? "(-)*::command" : "*:operand",
                              offer_for_operands(command, program).zsh));
  }
  std::ranges::transform(specs, specs.begin(), quoted_for_shell);
  return formatted("  {}) _arguments -s -S \\\n    {} ;;\n", command.name,
                   joined(specs, " \\\n    "));
}

std::string script_for(std::string_view shell) {
  return std::string(std::ranges::find(completion_scripts(), shell, &EmbeddedFile::name)->content);
}

}  // namespace

std::string bash_completion(const Program& program) {
  std::string text = script_for("bash");
  for (const Command& command : program.commands) text += "\n" + bash_tables(command, program);
  return text;
}

std::string zsh_completion(const Program& program) {
  std::string names;
  std::string cases;
  for (const Command& command : program.commands) {
    names += "\n    " + quoted_for_shell(command.name + ":" + command.summary);
    cases += zsh_case(command, program);
  }
  return formatted(
      "{}\nlocal -a names=({})\n((CURRENT == 2)) && {{ _describe command names; return }}\n\n"
      "shift words\n((--CURRENT))\ncase $words[1] in\n{}esac\n",
      script_for("zsh"), names, cases);
}

}  // namespace perflet::commandline
