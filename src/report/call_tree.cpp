#include "report/call_tree.h"

#include "base/error.h"

namespace perflet::report {
namespace {

// Drawing recurses at each fork, and indents all that follows by 11 more columns.
constexpr int deepest_fork = 2000;

struct Walker {
  const FrameKeys::Ids* next;
  u32 length;
  u32 fork;  // Which way it goes from the end of the current branch.
  Weight weight;
};

// How many frames they all start with.
u32 shared_length(std::span<const Walker> walkers) {
  const Walker& first = walkers.front();
  u32 length = first.length;
  for (const Walker& walker : walkers.subspan(1)) {
    u32 same = 1;
    while (same < std::min(length, walker.length) &&
           walker.next[same].node == first.next[same].node) {
      ++same;
    }
    length = same;
    if (length == 1) break;
  }
  return length;
}

class Grower {
 public:
  explicit Grower(const Threshold& threshold) : threshold_(threshold) {}

  Branch grow(std::span<Walker> walkers) {
    Branch root;
    for (const Walker& walker : walkers) root.total.add(walker.weight);
    for (open_.emplace_back(&root, walkers, 0); !open_.empty();) {
      const auto [branch, its_walkers, depth] = open_.back();
      open_.pop_back();
      if (depth > deepest_fork) {
        throw Error("a call graph forks more than {} times along one stack", deepest_fork)
            .note("shorten the stacks with --max-stack, or leave the graphs out with `-g none`");
      }
      fork(*branch, its_walkers, depth);
    }
    return root;
  }

 private:
  static constexpr u32 no_fork = ~0U;

  struct Fork {
    Weight weight;
    size_t size = 0;
    Walker* next = nullptr;  // Null if it is too light.
  };

  // Moves the walkers to the end of the branch, and counts those that go each way from there.
  void count_forks(Branch& branch, std::span<Walker> walkers) {
    forks_.clear();
    Numbering<u64> numbers;
    std::pair<u32, u32> latest{no_fork, 0};

    for (Walker& walker : walkers) {
      walker.next += branch.frames.size();
      walker.length -= branch.frames.size();
      if (walker.length == 0) {
        walker.fork = no_fork;
        branch.ending.add(walker.weight);
        continue;
      }
      if (walker.next->node != latest.first) {
        latest = {walker.next->node, numbers.number_of(walker.next->node)};
      }
      walker.fork = latest.second;
      if (walker.fork == forks_.size()) forks_.emplace_back();
      forks_[walker.fork].weight.add(walker.weight);
      ++forks_[walker.fork].size;
    }
  }

  void fork(Branch& branch, std::span<Walker> walkers, int depth) {
    count_forks(branch, walkers);
    const u64 least = threshold_(branch.total.period - branch.ending.period);

    kept_.clear();
    for (Fork& fork : forks_) {
      if (fork.weight.period >= least) kept_.push_back(&fork);
    }
    std::ranges::stable_sort(kept_, std::greater(),
                             [](const Fork* fork) { return fork->weight.period; });
    for (Walker* start = walkers.data(); Fork* fork : kept_) {
      fork->next = std::exchange(start, start + fork->size);
    }

    unsorted_.assign_range(walkers);
    for (const Walker& walker : unsorted_) {
      if (walker.fork != no_fork && forks_[walker.fork].next != nullptr) {
        *forks_[walker.fork].next++ = walker;
      }
    }

    branch.branches.reserve(kept_.size());
    for (const Fork* fork : kept_) {
      const std::span its_walkers(fork->next - fork->size, fork->size);
      branch.branches.push_back(
          {.frames = {its_walkers[0].next, shared_length(its_walkers)}, .total = fork->weight});
      open_.emplace_back(&branch.branches.back(), its_walkers, depth + 1);
    }
  }

  const Threshold& threshold_;
  std::vector<std::tuple<Branch*, std::span<Walker>, int>> open_;
  std::vector<Fork> forks_;
  std::vector<Fork*> kept_;
  std::vector<Walker> unsorted_;
};

}  // namespace

Branch grow_tree(std::span<const Path> paths, const Tally& tally, const Threshold& threshold) {
  std::vector<Walker> walkers;
  walkers.reserve(paths.size());
  for (const Path& path : paths) {
    walkers.push_back({path.next, path.length, 0, tally.weight_of(path)});
  }
  return Grower(threshold).grow(walkers);
}

}  // namespace perflet::report
