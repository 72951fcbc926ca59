#pragma once

#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace perflet::ubpf {

// A program's addresses are the host's own.
inline u64 address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

// All that a program may touch. An access throws unless it lies within one region.
class Memory {
 public:
  void add_read_only(Bytes bytes) { regions_.push_back({bytes, false}); }
  void add_writable(MutableBytes bytes) { regions_.push_back({bytes, true}); }
  void remove_last() { regions_.pop_back(); }

  Bytes readable(u64 address, u64 size) const;
  MutableBytes writable(u64 address, u64 size) const;

  // The text before a NUL, or its first `limit` characters, which then need no NUL.
  std::string_view text(u64 address, size_t limit = std::string_view::npos) const;

 private:
  struct Region {
    Bytes bytes;
    bool is_writable = false;
  };

  // From `address` to the end of its region. Empty if it is in none.
  Region rest_from(u64 address) const;

  std::vector<Region> regions_;
};

}  // namespace perflet::ubpf
