#pragma once

#include <limits>
#include <vector>

#include "base/numbering.h"

namespace perflet::profiles {

// Sequences of labels, in which those that start alike share nodes. A node comes after its parent.
class PrefixTree {
 public:
  // The parent of the first node of every sequence.
  static constexpr u32 top = std::numeric_limits<u32>::max();

  struct Node {
    u32 parent;
    u32 label;
  };

  // Most nodes have one child, which is made next, so that place is tried before the table.
  u32 child(u32 parent, u32 label) {
    const u32 next = parent + 1;
    const auto count = static_cast<u32>(nodes_.size());
    if (next < count) {
      if (nodes_[next].parent == parent && nodes_[next].label == label) return next;
      const auto [entry, is_new] = other_children_.try_emplace(pair_key(parent, label), count);
      if (!is_new) return entry->second;
    }
    nodes_.push_back({parent, label});
    return count;
  }

  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  std::vector<Node> nodes_;
  HashMap<u64, u32> other_children_;
};

}  // namespace perflet::profiles
