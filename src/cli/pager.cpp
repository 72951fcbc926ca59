#include "cli/pager.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/reading.h"

namespace perflet::cli {

Pager::Pager(bool is_wanted) {
  if (!is_wanted || isatty(STDOUT_FILENO) == 0) return;

  const char* chosen = std::getenv("PAGER");
  const char* command = chosen != nullptr ? chosen : "less";
  const auto words = split(command, " \t");
  if (!words.empty() && find_program(std::string(words[0]))) command_ = command;
}

Pager::~Pager() {
  if (pipe_ != nullptr) pclose(pipe_);
}

void Pager::write(std::string_view text) {
  if (command_ == nullptr) return print_text(text);

  if (pipe_ == nullptr) {
    // Keep colours and long lines, and do not page what fits.
    setenv("LESS", "FRSX", 0);
    // NOLINTNEXTLINE(bugprone-command-processor): PAGER is a command for the shell.
    pipe_ = popen(command_, "we");
    if (pipe_ == nullptr) throw Error::system("cannot start the pager `{}`", command_);

    // Ctrl-C is the pager's, and would leave it without a terminal to give back.
    std::signal(SIGINT, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
  }
  std::fwrite(text.data(), 1, text.size(), pipe_);
}

}  // namespace perflet::cli
