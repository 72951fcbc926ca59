#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/embedded_file.h"
#include "base/integers.h"

namespace perflet::selftest {

std::span<const EmbeddedFile> bundled_scriptlets();

struct Variation {
  std::string pin_folder;
  std::vector<std::string> clang_flags;
  bool has_failing_hook = false;
};

// Records a workload as `perflet record -e events` would, where the bundled scriptlets go by their
// bare names. Reads the file back, and returns the number of samples of each event.
std::vector<u64> count_samples(const std::string& events, const std::string& workload,
                               const Variation& variation = {});

}  // namespace perflet::selftest
