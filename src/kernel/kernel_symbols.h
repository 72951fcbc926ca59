#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace perflet::kernel {

struct KernelSymbol {
  u64 address = 0;  // 0 if kernel.kptr_restrict hides it.
  std::string_view name;
  std::string_view module;
  bool is_function = false;
};

// The running kernel's symbols and its modules', from /proc/kallsyms.
class KernelSymbols {
 public:
  // Read once, since the kernel takes 50 ms or more to list them.
  static const KernelSymbols& running();

  KernelSymbols();
  KernelSymbols(const KernelSymbols&) = delete;
  KernelSymbols& operator=(const KernelSymbols&) = delete;

  std::span<const KernelSymbol> all() const { return symbols_; }

  // These give null if there is none.
  const KernelSymbol* find(std::string_view name) const;
  const KernelSymbol* function_before(u64 address) const;

  // How a kprobe's definition says it.
  std::string place_of(const KernelSymbol& symbol, u64 offset) const;

 private:
  std::string text_;
  std::vector<KernelSymbol> symbols_;
};

}  // namespace perflet::kernel
