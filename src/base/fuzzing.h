#pragma once

#include <sys/mman.h>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_entry.h"

// Each *_fuzzer.cpp defines this. libFuzzer calls it, or else tests/fuzz/replay.cpp.
extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size);

namespace perflet::fuzzing {

// Refusing is right. Only a crash, a hang or a large allocation is a finding.
void tolerate(const auto& work) {
  try {
    work();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

// The input, for code that wants a path.
class InputFile {
 public:
  explicit InputFile(Bytes content) { write_all(file_.get(), content, "the input"); }

  std::string path() const { return path_of_descriptor(file_.get()); }

 private:
  Fd file_{memfd_create("input", MFD_CLOEXEC)};
};

}  // namespace perflet::fuzzing
