#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/integers.h"

// Where the kernel's code is. What kernel.kptr_restrict hides from this user is left out.
namespace perflet::kernel {

struct CodeRange {
  std::string name;
  u64 start = 0;
  u64 size = 0;
};

std::optional<CodeRange> kernel_text();
std::vector<CodeRange> loaded_modules();

// Each function of each loaded BPF program.
std::vector<CodeRange> bpf_functions();

}  // namespace perflet::kernel
