#include "base/stop_request.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

namespace perflet {
namespace {

std::atomic<bool> was_taken;

}  // namespace

void note_stop_request() {
  was_taken = true;
}

bool is_stop_requested() {
  sigset_t pending;
  sigpending(&pending);
  return was_taken || std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP},
                                          [&](int it) { return sigismember(&pending, it) == 1; });
}

}  // namespace perflet
