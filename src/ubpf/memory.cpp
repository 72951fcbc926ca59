#include "ubpf/memory.h"

#include <ranges>

#include "base/error.h"
#include "base/text.h"

namespace perflet::ubpf {
namespace {

constexpr u64 null_page_size = 4096;

Error out_of_bounds(std::string_view verb, u64 address, u64 size) {
  return Error("cannot {} {} at {:#x}: {}", verb, count_of(size, "byte"), address,
               address < null_page_size ? "the pointer is null" : "out of bounds");
}

}  // namespace

Memory::Region Memory::rest_from(u64 address) const {
  // The newest region is the current stack frame, which most accesses are to.
  for (const Region& region : regions_ | std::views::reverse) {
    const u64 offset = address - address_of(region.bytes.data());
    if (offset < region.bytes.size()) return {region.bytes.subspan(offset), region.is_writable};
  }
  return {};
}

Bytes Memory::readable(u64 address, u64 size) const {
  const Bytes rest = rest_from(address).bytes;
  if (size > rest.size()) throw out_of_bounds("read", address, size);
  return rest.first(size);
}

MutableBytes Memory::writable(u64 address, u64 size) const {
  const auto [rest, is_writable] = rest_from(address);
  if (size > rest.size()) throw out_of_bounds("write", address, size);
  if (size != 0 && !is_writable) {
    throw Error("cannot write {} at {:#x}: it is read-only", count_of(size, "byte"), address);
  }
  return {const_cast<std::byte*>(rest.data()), size};
}

std::string_view Memory::text(u64 address, size_t limit) const {
  const std::string_view rest = text_of(rest_from(address).bytes).substr(0, limit);
  const size_t end = rest.find('\0');
  if (end != std::string_view::npos || rest.size() == limit) return rest.substr(0, end);
  throw Error("cannot read a string at {:#x}: {}", address,
              rest.empty() ? "out of bounds" : "it has no terminating NUL");
}

}  // namespace perflet::ubpf
