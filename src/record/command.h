#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/user.h"

namespace perflet::record {

// The process that will run the user's command. It exists from the start, so that events can be
// opened on it, but runs nothing until `start`, and exits if perflet gives up before that.
class Command {
 public:
  Command(std::vector<std::string> words, const std::optional<User>& user, bool prints_to_stderr,
          bool runtime_frames);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  // A command that was started and has not ended is left to run.
  ~Command();

  pid_t pid() const { return pid_; }

  // Returns once the exec has succeeded.
  void start();

  // As waitpid(2) gives it, if the command has ended.
  std::optional<int> wait_status();

  void terminate();

 private:
  std::string name_;
  Fd channel_;
  pid_t pid_ = 0;
  bool started_ = false;
  std::optional<int> wait_status_;
};

}  // namespace perflet::record
