#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include "base/hash_map.h"

namespace perflet::binary {

// Spells symbols for people, each once. Any thread may ask, and results last as long as this.
class NameCache {
 public:
  explicit NameCache(bool demangles) : demangles_(demangles) {}

  // `symbol` must last as long as this too.
  std::string_view spell(std::string_view symbol) const;

  std::string_view keep(std::string text) const;

 private:
  bool demangles_;
  mutable std::mutex mutex_;
  mutable HashMap<u64, std::string_view> spelled_;  // By where the symbol is.
  mutable std::deque<std::string> texts_;
};

}  // namespace perflet::binary
