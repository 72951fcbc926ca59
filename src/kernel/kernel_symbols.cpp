#include "kernel/kernel_symbols.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"

namespace perflet::kernel {

const KernelSymbols& KernelSymbols::running() {
  static const KernelSymbols symbols;
  return symbols;
}

KernelSymbols::KernelSymbols() : text_(read_file("/proc/kallsyms")) {
  // "address type name", and perhaps a tab and "[module]".
  for (const std::string_view line : lines(text_)) {
    const auto [address, rest] = cut(line, " ");
    const auto [type, label] = cut(rest, " ");
    const auto [name, module] = cut(label, "\t[");

    // These are not modules, but code that the kernel has generated.
    if (module == "bpf]" || module.starts_with("__builtin__")) continue;
    symbols_.push_back({.address = parse_integer<u64>(address, 16).value_or(0),
                        .name = name,
                        .module = module.substr(0, module.find(']')),
                        .is_function = type.find_first_of("tTwW") == 0});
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
    return fmt::format("_text+{}", symbol.address - find("_text")->address + offset);
  }
  return fmt::format("{}{}{}+{}", symbol.module, symbol.module.empty() ? "" : ":", symbol.name,
                     offset);
}

}  // namespace perflet::kernel
