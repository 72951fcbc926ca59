#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace perflet::probe {

// Finds the file that `exec=` means.
struct ExecutableSearch {
  // A path, a file that the recorded processes have mapped, a program on PATH or in the current
  // folder, or a library. Throws if there is none, or if it is a script.
  std::string find(const std::string& name) const;

  // Where the dynamic linker would find `soname` for the program or library at `user`.
  std::optional<std::string> find_needed(const std::string& soname, const std::string& user) const;

  // What is recorded: the first word of a command, or running processes. Either may be empty.
  std::string command;
  std::vector<pid_t> processes;
};

}  // namespace perflet::probe
