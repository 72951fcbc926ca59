#include "report/tally.h"

#include <ranges>

namespace perflet::report {

Tally::Tally(const stacks::Profile& profile, SampleKeys& sample_keys, const FrameKeys& frame_keys,
             const Options& options) {
  expand_stacks(profile, frame_keys,
                options.graph.starts_at_callers.value_or(options.counts_children));
  add_groups(profile, sample_keys, frame_keys, !options.distribution.empty());
  add_rows(frame_keys.site_count(), options.counts_children);
}

std::vector<std::vector<Path>> Tally::paths_of(std::span<const u32> wanted) const {
  std::vector<std::vector<Path>> paths(wanted.size());
  if (wanted.empty()) return paths;

  std::vector<std::vector<Path>*> lists(rows_.size());
  for (size_t i = 0; i < wanted.size(); ++i) lists[wanted[i]] = &paths[i];

  for (size_t group = 0, hit = 0; group < groups_.size(); ++group) {
    for (; hit < hit_ends_[group]; ++hit) {
      if (lists[hits_[hit].row] == nullptr) continue;
      const std::span rest = stack(groups_[group].stack).subspan(hits_[hit].position);
      lists[hits_[hit].row]->push_back(
          {rest.data(), static_cast<u32>(rest.size()), static_cast<u32>(group)});
    }
  }
  return paths;
}

void Tally::expand_stacks(const stacks::Profile& profile, const FrameKeys& keys,
                          bool starts_at_callers) {
  frames_.reserve(2 * profile.stack_places.size());
  for (u32 index = 0; index < profile.stack_count(); ++index) {
    for (const u32 place : profile.stack(index)) {
      for (const FrameKeys::Ids ids : keys.of_place(place)) frames_.push_back(ids);
    }
    if (starts_at_callers) std::ranges::reverse(std::span(frames_).subspan(stack_starts_.back()));
    stack_starts_.push_back(frames_.size());
  }
}

void Tally::add_groups(const stacks::Profile& profile, SampleKeys& sample_keys,
                       const FrameKeys& frame_keys, bool keeps_measures) {
  // Most stacks are only ever of one group, and so need no search.
  std::vector<u32> latest_of_stack(profile.stack_count(), ~0U);
  HashMap<std::pair<u64, u64>, u32> others;

  for (size_t index = 0; index < profile.samples.size(); ++index) {
    const stacks::Profile::Sample& sample = profile.samples[index];
    const Group wanted{sample.event, sample_keys.context_of(profile, index),
                       frame_keys.own_site(sample.place), sample.stack};
    const auto key_of = [](const Group& it) {
      return std::pair<u64, u64>(pair_key(it.context, it.own_site), it.stack);
    };

    u32& group = latest_of_stack[sample.stack];
    if (group == ~0U) {
      group = groups_.size();
    } else if (key_of(groups_[group]) != key_of(wanted)) {
      others.try_emplace(key_of(groups_[group]), group);
      group = others.try_emplace(key_of(wanted), groups_.size()).first->second;
    }
    if (group == groups_.size()) groups_.push_back(wanted);
    groups_[group].weight.add({sample.period, sample.count});

    if (keeps_measures) {
      measures_.resize(groups_.size());
      measures_[group].push_back(sample_keys.measure(index));
    }
  }
}

void Tally::add_rows(size_t site_count, bool counts_children) {
  struct Latest {
    u32 group = ~0U;
    u32 context = ~0U;
    u32 row = 0;
  };
  std::vector<Latest> latest_of_site(site_count);
  Numbering<u64> rows;

  for (u32 index = 0; index < groups_.size(); ++index) {
    const Group& group = groups_[index];
    const std::span frames = stack(group.stack);

    // A function that calls itself counts once, from where it is first met.
    const auto hit = [&](u32 site, u32 position) {
      Latest& latest = latest_of_site[site];
      if (std::exchange(latest.group, index) == index) return;
      if (std::exchange(latest.context, group.context) != group.context) {
        latest.row = rows.number_of(pair_key(group.context, site));
        if (latest.row == rows_.size()) rows_.push_back({group.event, group.context, site});
      }
      Row& row = rows_[latest.row];
      row.total.add(group.weight);
      row.depth = std::max<u32>(row.depth, frames.size() - position);
      hits_.push_back({latest.row, position});
    };

    hit(group.own_site, 0);
    rows_[hits_.back().row].own.add(group.weight);
    for (u32 position = 0; counts_children && position < frames.size(); ++position) {
      hit(frames[position].site, position);
    }
    hit_ends_.push_back(hits_.size());
  }
}

}  // namespace perflet::report
