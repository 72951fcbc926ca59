#include <algorithm>
#include <cstdio>

#include "base/log.h"
#include "base/version.h"
#include "cli/commands.h"

namespace perflet::cli {
namespace {

std::vector<Command> all_commands() {
  return {record_command(),     script_command(), report_command(),
          flamegraph_command(), export_command(), inject_command(),
          compile_command(),    list_command(),   test_command()};
}

std::string overview(std::span<const Command> commands) {
  std::string text = "usage: perflet COMMAND [OPTIONS]\n\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:10} {}\n", command.name, command.summary);
  }
  return text + "\n`perflet COMMAND --help` lists a command's options.\n";
}

const Command& find_command(std::span<const Command> commands, std::string_view name) {
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;

  std::vector<std::string> names;
  for (const Command& command : commands) names.push_back(command.name);
  throw Error::usage("there is no command `{}`", name)
      .note("{}", suggest(name, names))
      .note("`perflet --help` lists the commands");
}

int dispatch(std::span<const std::string> arguments) {
  const std::vector<Command> commands = all_commands();
  if (arguments.empty()) {
    fmt::print(stderr, "{}", overview(commands));
    return 2;
  }

  const std::string& name = arguments[0];
  if (name == "--version" || name == "version") {
    fmt::print("perflet {}\n", version());
  } else if (name == "--help" || name == "-h" || name == "help") {
    fmt::print("{}", arguments.size() > 1 ? help_for(find_command(commands, arguments[1]))
                                          : overview(commands));
  } else {
    return execute(find_command(commands, name), arguments.subspan(1));
  }
  return 0;
}

}  // namespace
}  // namespace perflet::cli

int main(int argc, char** argv) {
  using namespace perflet;
  try {
    const int status = cli::dispatch(std::vector<std::string>(argv + 1, argv + argc));
    if (std::fflush(stdout) != 0) throw Error::system("cannot write standard output");
    log::write_closing_notes();
    return status;
  } catch (const Error& error) {
    log::write_line("error: ", error.what());
    return error.exit_status();
  } catch (const std::exception& error) {
    log::write_line("error: ", error.what());
    return 1;
  }
}
