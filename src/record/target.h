#pragma once

#include <sys/types.h>

#include <vector>

#include "record/options.h"
#include "scriptlet/runtime.h"

namespace perflet::record {

// What is recorded, and on which CPUs.
struct Target {
  enum class Kind { command, processes, threads, system };

  // `command` is the waiting command's pid, if there is one.
  static Target from(const Options& options, std::optional<pid_t> command);

  // Those that are recorded now, in whole or in part.
  std::vector<pid_t> processes() const;

  // The threads as they are now; for the whole system, just Place::any.
  std::vector<pid_t> threads() const;

  scriptlet::Scope scope() const;

  Kind kind = Kind::system;
  std::vector<pid_t> ids;
  std::optional<uid_t> uid;  // If the processes are that user's.
  std::vector<int> cpus;
  bool inherit = true;
};

}  // namespace perflet::record
