#include <memory>
#include <print>

#include "cli/commands.h"
#include "commandline/manual.h"

namespace perflet::cli {
namespace {

std::string described(const auto& subject, std::string_view format) {
  if (format == "text") return help_text(subject);
  if (format == "man") return man_page(subject);
  if (format == "markdown") return markdown(subject);
  throw Error::usage("--format: `{}` is not text, man, markdown, bash or zsh", format);
}

std::string text_for(std::string_view format, std::span<const std::string> names) {
  const commandline::Program all = program();
  if (names.size() > 1) throw Error::usage("`perflet help` takes one command");
  if (format == "bash") return bash_completion(all);
  if (format == "zsh") return zsh_completion(all);
  return names.empty() ? described(all, format) : described(all.find(names[0]), format);
}

}  // namespace

Command help_command() {
  const auto format = std::make_shared<std::string>("text");
  return {
      .name = "help",
      .summary = "Describe the commands, for people or for shells",
      .description =
          "Lists the commands, or the options of one. The installed man pages and completions "
          "are made by it.",
      .examples = {{"perflet help record", "List the options of `record`"},
                   {"source <(perflet help --format bash)",
                    "Have bash complete perflet's command lines, where it is not installed"}},
      .operands = "[COMMAND]",
      .options = {{0, "format", "FORMAT",
                   "Write `text`, a `man` page, `markdown`, or completions for `bash` or `zsh`",
                   assign(*format), "text man markdown bash zsh"}},
      .run =
          [format](auto names) {
            std::print("{}", text_for(*format, names));
            return 0;
          },
  };
}

}  // namespace perflet::cli
