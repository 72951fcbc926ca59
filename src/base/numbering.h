#pragma once

#include <deque>
#include <string>

#include "base/hash_map.h"

namespace perflet {

// Gives each distinct key a number, counting from 0 in the order that they are met.
template <class Key>
class Numbering {
 public:
  // Also says whether it is new.
  std::pair<u32, bool> add(const Key& key) {
    const auto [known, is_new] = numbers_.try_emplace(key, numbers_.size());
    return {known->second, is_new};
  }

  u32 operator()(const Key& key) { return add(key).first; }
  size_t size() const { return numbers_.size(); }

 private:
  HashMap<Key, u32> numbers_;
};

// The same for texts, of which it keeps copies.
class TextNumbering {
 public:
  u32 operator()(std::string_view text) {
    const auto known = numbers_.find(text);
    if (known != numbers_.end()) return known->second;
    const auto number = static_cast<u32>(texts_.size());
    numbers_.emplace(texts_.emplace_back(text), number);
    return number;
  }

  const std::string& operator[](u32 number) const { return texts_[number]; }
  size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_;
  HashMap<std::string_view, u32> numbers_;
};

}  // namespace perflet
