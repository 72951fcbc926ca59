#pragma once

#include "report/frame_keys.h"
#include "report/sample_keys.h"

namespace perflet::report {

struct Weight {
  void add(Weight more) {
    period += more.period;
    count += more.count;
  }

  u64 period = 0;
  u64 count = 0;
};

// What is left to show of one stack in one row's call graph.
struct Path {
  const FrameKeys::Ids* next = nullptr;
  u32 length = 0;
  u32 group = 0;
};

struct Row {
  u32 table = 0;
  u32 context = 0;
  u32 site = 0;

  // The length of its longest path, by which a caller comes before a callee of equal weight.
  u32 depth = 0;

  Weight own;

  // With its children's, if those are counted.
  Weight total;
};

// Adds up a profile by rows. Samples that agree in context and stack are one group, and each group
// is walked once, so no work or memory goes to the call graphs that are too small to show.
class Tally {
 public:
  Tally(const stacks::Profile& profile, SampleKeys& sample_keys, const FrameKeys& frame_keys,
        const Options& options);

  const std::deque<Row>& rows() const { return rows_; }

  // Of the samples that are in the rows.
  Weight kept_of(u32 table) const { return table < kept_.size() ? kept_[table] : Weight(); }

  // One list for each of the rows with these indices.
  std::vector<std::vector<Path>> paths_of(std::span<const u32> wanted) const;

  Weight weight_of(const Path& path) const { return groups_[path.group].weight; }

  // Of the field of --distribution, for the samples of a path.
  std::span<const s64> measures_of(const Path& path) const { return measures_[path.group]; }

 private:
  struct Group {
    u32 context;
    u32 own_site;
    u32 stack;
    Weight weight;
  };

  void expand_stacks(const stacks::Profile& profile, const FrameKeys& keys, bool starts_at_callers);
  void add_groups(const stacks::Profile& profile, SampleKeys& sample_keys,
                  const FrameKeys& frame_keys, const Options& options);
  void add_rows(const SampleKeys& sample_keys);
  void for_each_hit(const auto& visit) const;

  std::span<const FrameKeys::Ids> stack(u32 index) const {
    return std::span(frames_).subspan(stack_starts_[index],
                                      stack_starts_[index + 1] - stack_starts_[index]);
  }

  // Each stack, with its inlined calls, in the order that graphs go.
  std::vector<FrameKeys::Ids> frames_;
  std::vector<size_t> stack_starts_{0};

  std::vector<Weight> kept_;
  std::vector<Group> groups_;
  std::vector<std::vector<s64>> measures_;
  std::deque<Row> rows_;
  size_t site_count_;
  bool counts_children_;
};

}  // namespace perflet::report
