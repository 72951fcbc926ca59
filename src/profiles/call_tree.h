#pragma once

#include <span>
#include <string>
#include <vector>

#include "profiles/frames.h"
#include "stacks/wall_time.h"

namespace perflet::profiles {

// The stacks of one or more profiles by function, with those that start alike merged.
struct CallTree {
  struct Options {
    // Whether the name of a sample's thread comes before its outermost function.
    bool starts_with_threads = true;

    // Threads that it has a group for go by that, in its order. For a single profile.
    const stacks::WallTime* groups = nullptr;

    // Whether functions of one name are one, whatever their modules and kinds.
    bool merges_by_name = false;
  };

  // Its texts are `printable`.
  struct Function {
    std::string name;
    std::string module;
    FrameKind kind = FrameKind::native;

    // Not 0 for groups of threads and for states, which have an order of their own.
    u32 rank = 0;
  };

  struct Node {
    u32 function = 0;
    u32 depth = 0;
  };

  static CallTree of(std::span<const stacks::Profile* const> profiles, Options options);

  // Sorted by rank and name.
  std::vector<Function> functions;

  // Each is followed by all that it calls, in the order of `functions`. The outermost have depth 0.
  std::vector<Node> nodes;

  // For each profile, the node at which each of its samples ends.
  std::vector<std::vector<u32>> sample_nodes;
};

// For each node of a tree, the sum of the periods of the samples that end there and that `keeps`
// is true of.
std::vector<u64> self_weights(size_t node_count, const stacks::Profile& profile,
                              std::span<const u32> sample_nodes, const auto& keeps) {
  std::vector<u64> weights(node_count);
  for (size_t at = 0; at < profile.samples.size(); ++at) {
    if (keeps(profile.samples[at])) weights[sample_nodes[at]] += profile.samples[at].period;
  }
  return weights;
}

}  // namespace perflet::profiles
