#pragma once

#include <csignal>
#include <span>
#include <vector>

#include "hooks/hook.h"
#include "hooks/status.h"

namespace perflet::hooks {

// Calls hooks, and outlives them. One that crashes, is interrupted or returns an error is reported
// and never called again. It takes over the process's signals, so there is one in the hooks'
// process and none elsewhere.
class Caller {
 public:
  // Ends the hook that is running.
  static constexpr int interrupting_signal = SIGUSR1;

  Caller(std::span<const Hook> hooks, Status& status);

  void call(Point point, const perflet_sample* sample = nullptr);

  // Sends on what hooks have printed.
  void flush() const;

 private:
  void call_one(size_t index, const Occasion& occasion);
  void fail(size_t index, std::string_view how);

  std::span<const Hook> hooks_;
  Status& status_;
  std::vector<bool> has_failed_;
  std::vector<char> signal_stack_;
};

}  // namespace perflet::hooks
