#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "base/bytes.h"
#include "base/format.h"

namespace perflet::perfdata {

// As much of an ELF build id as perf.data has room for.
struct BuildId {
  static constexpr size_t capacity = 20;

  static BuildId from(Bytes bytes) {
    BuildId id{.size = static_cast<u8>(std::min(bytes.size(), capacity))};
    std::ranges::copy(bytes.first(id.size), id.padded.begin());
    return id;
  }

  Bytes bytes() const { return Bytes(padded).first(size); }
  bool empty() const { return size == 0; }
  bool operator==(const BuildId&) const = default;

  std::array<std::byte, capacity> padded{};
  u8 size = 0;
};

inline std::string in_hex(const BuildId& id) {
  return hex_digits(id.bytes());
}

}  // namespace perflet::perfdata
