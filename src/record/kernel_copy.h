#pragma once

#include <filesystem>
#include <string>

#include "base/bytes.h"

namespace perflet::record {

// What --kcore keeps of the running kernel, so that it can be named and disassembled anywhere.
struct KernelCopy {
  static KernelCopy take();

  // Makes `kcore_dir` in a recording's folder.
  void write_into(const std::filesystem::path& recording) const;

  std::string symbols;
  std::string modules;

  // A core file with just the code of the kernel and of its modules.
  Buffer code;
};

}  // namespace perflet::record
