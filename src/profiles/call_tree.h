#pragma once

#include <span>
#include <string>
#include <vector>

#include "profiles/frames.h"

namespace perflet::profiles {

// The stacks of one or more profiles by function, with those that start alike merged.
struct CallTree {
  struct Options {
    // Whether the name of a sample's thread comes before its outermost function.
    bool starts_with_threads = true;

    // Whether functions of one name are one, whatever their modules and kinds.
    bool merges_by_name = false;
  };

  // Its texts are `printable`.
  struct Function {
    std::string name;
    std::string module;
    FrameKind kind = FrameKind::native;
  };

  struct Node {
    u32 function = 0;
    u32 depth = 0;
  };

  static CallTree of(std::span<const stacks::Profile* const> profiles, Options options);

  // Sorted by name.
  std::vector<Function> functions;

  // Each is followed by all that it calls, in the order of `functions`. The outermost have depth 0.
  std::vector<Node> nodes;

  // For each profile, the node at which each of its samples ends.
  std::vector<std::vector<u32>> sample_nodes;
};

// For each node of a tree, the sum of the periods of the samples of `event` that end there.
std::vector<u64> self_weights(size_t node_count, const stacks::Profile& profile,
                              std::span<const u32> sample_nodes, size_t event);

}  // namespace perflet::profiles
