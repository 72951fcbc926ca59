#include "profiles/call_tree.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/utf8.h"
#include "profiles/prefix_tree.h"

namespace perflet::profiles {
namespace {

using stacks::Profile;

// Merges stacks in the order that they are met.
class Merger {
 public:
  explicit Merger(CallTree::Options options) : options_(options) {}

  // The node of each sample.
  std::vector<u32> add(const Profile& profile) {
    add_places(profile);
    std::vector<u32> thread_nodes(profile.threads.size(), PrefixTree::top);
    for (size_t at = 0; options_.starts_with_threads && at < thread_nodes.size(); ++at) {
      thread_nodes[at] = tree.child(PrefixTree::top, thread_function(profile, at));
    }

    // A stack is nearly always under the same name as the last time.
    struct Walk {
      u32 start = 0;
      u32 end = PrefixTree::top;
    };
    std::vector<Walk> walks(profile.stack_count());
    std::vector<u32> ends;
    ends.reserve(profile.samples.size());
    for (const Profile::Sample& sample : profile.samples) {
      const u32 start = thread_nodes[sample.thread];
      Walk& last = walks[sample.stack];
      if (last.end == PrefixTree::top || last.start != start) {
        last = {start, descend(start, profile.stack(sample.stack))};
      }
      ends.push_back(last.end);
    }
    return ends;
  }

  std::vector<CallTree::Function> functions;
  PrefixTree tree;

 private:
  u32 function(std::string_view name, std::string_view module, FrameKind kind) {
    const u64 home =
        options_.merges_by_name ? 0 : pair_key(texts_.add(module), static_cast<u32>(kind));
    const auto [number, is_new] = numbers_.add({texts_.add(name), home});
    if (is_new) {
      const bool is_state = kind >= FrameKind::on_cpu && kind <= FrameKind::runnable;
      functions.push_back(
          {printable(name), printable(module), kind, is_state ? static_cast<u32>(kind) : 0});
    }
    return number;
  }

  u32 thread_function(const Profile& profile, size_t thread) {
    const auto group =
        options_.groups != nullptr ? options_.groups->group_of(thread) : std::nullopt;
    if (!group) return function(thread_name(profile.threads[thread]), "", FrameKind::thread);

    const u32 number = function(options_.groups->groups()[*group].label, "", FrameKind::thread);
    functions[number].rank = *group + 1;
    return number;
  }

  void add_places(const Profile& profile) {
    place_functions_.clear();
    place_starts_.assign(1, 0);
    for (const Profile::NamedPlace& place : profile.places) {
      for (size_t frame = place.description.frames.size(); frame-- > 0;) {
        place_functions_.push_back(
            function(frame_name(place, frame), module_name(place.place), frame_kind(place, frame)));
      }
      place_starts_.push_back(place_functions_.size());
    }
  }

  u32 descend(u32 node, std::span<const u32> stack) {
    for (const u32 place : std::views::reverse(stack)) {
      for (size_t at = place_starts_[place]; at < place_starts_[place + 1]; ++at) {
        node = tree.child(node, place_functions_[at]);
      }
    }
    return node;
  }

  CallTree::Options options_;
  StringTable texts_;
  Numbering<std::pair<u64, u64>> numbers_;

  // For each place of the latest profile, its functions from the outermost.
  std::vector<u32> place_functions_;
  std::vector<size_t> place_starts_;
};

// Returns where each has gone.
std::vector<u32> sort_by_name(std::vector<CallTree::Function>& functions) {
  std::vector<u32> order(functions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](u32 at) { return std::tie(functions[at].rank, functions[at].name); });

  std::vector<u32> ranks(order.size());
  std::vector<CallTree::Function> sorted;
  sorted.reserve(order.size());
  for (const u32 at : order) {
    ranks[at] = sorted.size();
    sorted.push_back(std::move(functions[at]));
  }
  functions = std::move(sorted);
  return ranks;
}

// Where each node comes in a walk that visits children by the ranks of their labels.
std::vector<u32> walk_positions(std::span<const PrefixTree::Node> nodes,
                                std::span<const u32> ranks) {
  // The top is one past the others.
  const auto parent_of = [&](size_t node) {
    return std::min<size_t>(nodes[node].parent, nodes.size());
  };
  std::vector<u32> sizes(nodes.size() + 1, 1);
  for (size_t node = nodes.size(); node-- > 0;) sizes[parent_of(node)] += sizes[node];

  std::vector<u32> rank_starts(ranks.size() + 1);
  for (const auto& node : nodes) ++rank_starts[ranks[node.label] + 1];
  std::partial_sum(rank_starts.begin(), rank_starts.end(), rank_starts.begin());
  std::vector<u32> by_rank(nodes.size());
  for (u32 node = 0; node < nodes.size(); ++node) {
    by_rank[rank_starts[ranks[nodes[node].label]]++] = node;
  }

  // First from the parent's first child, and then from the start.
  std::vector<u32> positions(nodes.size());
  std::vector<u32> filled(nodes.size() + 1);
  for (const u32 node : by_rank) {
    positions[node] = filled[parent_of(node)];
    filled[parent_of(node)] += sizes[node];
  }
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].parent != PrefixTree::top) positions[node] += positions[nodes[node].parent] + 1;
  }
  return positions;
}

}  // namespace

CallTree CallTree::of(std::span<const Profile* const> profiles, Options options) {
  CallTree result;
  Merger merger(options);
  result.sample_nodes.reserve(profiles.size());
  for (const Profile* profile : profiles) result.sample_nodes.push_back(merger.add(*profile));

  result.functions = std::move(merger.functions);
  const std::vector<u32> ranks = sort_by_name(result.functions);
  const auto& nodes = merger.tree.nodes();
  const std::vector<u32> positions = walk_positions(nodes, ranks);

  result.nodes.resize(nodes.size());
  for (size_t node = 0; node < nodes.size(); ++node) {
    const auto [parent, label] = nodes[node];
    const u32 depth = parent == PrefixTree::top ? 0 : result.nodes[positions[parent]].depth + 1;
    result.nodes[positions[node]] = {ranks[label], depth};
  }
  for (std::vector<u32>& ends : result.sample_nodes) {
    for (u32& node : ends) node = positions[node];
  }
  return result;
}

}  // namespace perflet::profiles
