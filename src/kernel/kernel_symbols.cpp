#include "kernel/kernel_symbols.h"

#include <algorithm>

#include "base/files.h"
#include "base/format.h"
#include "binary/kallsyms.h"

namespace perflet::kernel {

const KernelSymbols& KernelSymbols::running() {
  static const KernelSymbols symbols;
  return symbols;
}

KernelSymbols::KernelSymbols() : text_(read_file("/proc/kallsyms")) {
  for (std::string_view rest = text_; const auto line = binary::KallsymsLine::take(rest);) {
    // These are not modules, but code that the kernel has generated.
    if (line->module == "bpf" || line->module.starts_with("__builtin__")) continue;
    symbols_.push_back({line->address, line->name, line->module, line->is_function()});
  }
}

const KernelSymbol* KernelSymbols::find(std::string_view name) const {
  const auto found = std::ranges::find(symbols_, name, &KernelSymbol::name);
  return found != symbols_.end() ? &*found : nullptr;
}

const KernelSymbol* KernelSymbols::function_before(u64 address) const {
  const KernelSymbol* nearest = nullptr;
  for (const KernelSymbol& symbol : symbols_) {
    const bool is_nearer = nearest == nullptr || symbol.address > nearest->address;
    if (symbol.is_function && symbol.address <= address && is_nearer) nearest = &symbol;
  }
  return nearest;
}

// The kernel refuses a name that several static functions have, and takes all bare addresses in one
// event for the same.
std::string KernelSymbols::place_of(const KernelSymbol& symbol, u64 offset) const {
  if (symbol.module.empty() && symbol.address != 0) {
    return formatted("_text+{}", symbol.address - find("_text")->address + offset);
  }
  return formatted("{}{}{}+{}", symbol.module, symbol.module.empty() ? "" : ":", symbol.name,
                   offset);
}

}  // namespace perflet::kernel
