#include "record/late_close.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <fcntl.h>
#include <algorithm>
#include <array>
#include <span>

namespace perflet::record {
namespace {

[[noreturn]] void hold_until_closed(int lifeline, std::span<const int> sorted_descriptors,
                                    const kernel::ProbeDefinitions* definitions) {
  // Not close_range, which came with Linux 5.9 and which some containers refuse.
  for (int descriptor = 0; descriptor < sorted_descriptors.back(); ++descriptor) {
    if (!std::ranges::binary_search(sorted_descriptors, descriptor)) close(descriptor);
  }
  closefrom(sorted_descriptors.back() + 1);
  setsid();
  prctl(PR_SET_NAME, "perflet-close");
  char nothing = 0;
  const bool waited = chdir("/") == 0 && read(lifeline, &nothing, 1) == 0;
  if (definitions != nullptr) {
    for (const int descriptor : sorted_descriptors) {
      if (descriptor != definitions->fd()) close(descriptor);
    }
    definitions->remove();
  } else {
    // A recording that follows at once then finds its tracepoints still open, and need not wait.
    constexpr useconds_t lingering = 100'000;
    usleep(lingering);
  }
  _exit(waited ? 0 : 1);
}

}  // namespace

void LateClose::take_copies(std::vector<int> descriptors,
                            const kernel::ProbeDefinitions* definitions) {
  std::erase(descriptors, -1);
  std::array<int, 2> ends{};
  if (descriptors.empty() || pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const Fd far_end(ends[0]);
  lifeline_ = Fd(ends[1]);

  descriptors.push_back(far_end.get());
  if (definitions != nullptr) descriptors.push_back(definitions->fd());
  std::ranges::sort(descriptors);
  if (fork() == 0) hold_until_closed(far_end.get(), descriptors, definitions);
}

}  // namespace perflet::record
