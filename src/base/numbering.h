#pragma once

#include <deque>
#include <string>

#include "base/hash_map.h"

namespace perflet {

inline u64 pair_key(u32 first, u32 second) {
  return u64{first} << 32 | second;
}

// Gives each distinct key the next number from 0.
template <class Key>
class Numbering {
 public:
  struct Result {
    u32 number;
    bool is_new;
  };

  Result add(const Key& key) {
    const auto [entry, is_new] = numbers_.try_emplace(key, static_cast<u32>(numbers_.size()));
    return {entry->second, is_new};
  }

  u32 number_of(const Key& key) { return add(key).number; }
  size_t size() const { return numbers_.size(); }

 private:
  HashMap<Key, u32> numbers_;
};

// The same for strings, which it keeps.
class StringTable {
 public:
  StringTable() = default;
  StringTable(const StringTable&) = delete;
  StringTable& operator=(const StringTable&) = delete;

  u32 add(std::string_view text) {
    if (const auto found = numbers_.find(text); found != numbers_.end()) return found->second;
    const auto number = static_cast<u32>(strings_.size());
    numbers_.emplace(strings_.emplace_back(text), number);
    return number;
  }

  const std::deque<std::string>& strings() const { return strings_; }

 private:
  std::deque<std::string> strings_;
  HashMap<std::string_view, u32> numbers_;
};

}  // namespace perflet
