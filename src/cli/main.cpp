#include <cstdio>
#include <print>

#include "base/log.h"
#include "base/truncation.h"
#include "base/version.h"
#include "cli/commands.h"
#include "commandline/execute.h"
#include "commandline/manual.h"

namespace perflet::cli {
namespace {

int dispatch(std::span<const std::string> arguments) {
  const commandline::Program all = program();
  if (arguments.empty()) {
    std::print(stderr, "{}", help_text(all));
    return 2;
  }

  const std::string& name = arguments[0];
  if (name == "--version" || name == "version") {
    std::println("perflet {}", version());
    return 0;
  }
  return execute(all.find(name == "--help" || name == "-h" ? "help" : name), arguments.subspan(1));
}

}  // namespace
}  // namespace perflet::cli

int main(int argc, char** argv) {
  using namespace perflet;
  survive_truncation();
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
