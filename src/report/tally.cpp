#include "report/tally.h"

#include <ranges>

namespace perflet::report {
namespace {

constexpr u32 none = ~0U;

}  // namespace

Tally::Tally(const stacks::Profile& profile, SampleKeys& sample_keys, const FrameKeys& frame_keys,
             const Options& options)
    : site_count_(frame_keys.site_count()), counts_children_(options.counts_children) {
  expand_stacks(profile, frame_keys,
                options.graph.starts_at_callers.value_or(options.counts_children));
  add_groups(profile, sample_keys, frame_keys, options);
  add_rows(sample_keys);
}

// Visits each site that each group counts for, with the position in its stack from which it does.
// The group's own site comes first, and a function that calls itself counts where it is first met.
void Tally::for_each_hit(const auto& visit) const {
  std::vector<u32> latest_groups(site_count_, none);
  for (u32 index = 0; index < groups_.size(); ++index) {
    latest_groups[groups_[index].own_site] = index;
    visit(index, groups_[index].own_site, 0);

    const std::span frames = stack(groups_[index].stack);
    for (u32 position = 0; counts_children_ && position < frames.size(); ++position) {
      const u32 site = frames[position].site;
      if (std::exchange(latest_groups[site], index) != index) visit(index, site, position);
    }
  }
}

std::vector<std::vector<Path>> Tally::paths_of(std::span<const u32> wanted) const {
  std::vector<std::vector<Path>> paths(wanted.size());
  if (wanted.empty()) return paths;

  std::vector<bool> has_wanted_rows(site_count_);
  HashMap<u64, std::vector<Path>*> lists;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Row& row = rows_[wanted[i]];
    has_wanted_rows[row.site] = true;
    lists[pair_key(row.context, row.site)] = &paths[i];
  }

  for_each_hit([&](u32 group, u32 site, u32 position) {
    if (!has_wanted_rows[site]) return;
    const auto list = lists.find(pair_key(groups_[group].context, site));
    if (list == lists.end()) return;
    const std::span rest = stack(groups_[group].stack).subspan(position);
    list->second->push_back({rest.data(), static_cast<u32>(rest.size()), group});
  });
  return paths;
}

void Tally::expand_stacks(const stacks::Profile& profile, const FrameKeys& keys,
                          bool starts_at_callers) {
  size_t count = 0;
  for (const u32 place : profile.stack_places) count += keys.of_place(place).size();
  frames_.reserve(count);
  stack_starts_.reserve(profile.stack_starts.size());

  for (u32 index = 0; index < profile.stack_count(); ++index) {
    for (const u32 place : profile.stack(index)) {
      for (const FrameKeys::Ids ids : keys.of_place(place)) frames_.push_back(ids);
    }
    if (starts_at_callers) std::ranges::reverse(std::span(frames_).subspan(stack_starts_.back()));
    stack_starts_.push_back(frames_.size());
  }
}

void Tally::add_groups(const stacks::Profile& profile, SampleKeys& sample_keys,
                       const FrameKeys& frame_keys, const Options& options) {
  const bool chooses_code = !options.modules.empty() || !options.symbols.empty();
  const bool keeps_measures = !options.distribution.empty();
  std::vector<bool> kept_threads;
  kept_threads.reserve(profile.threads.size());
  for (const auto& [pid, tid, name] : profile.threads) {
    kept_threads.push_back(options.tasks.keeps(0, 0, pid, tid, name));
  }

  // Most stacks are only ever of one group, and so need no search.
  std::vector<u32> latest_of_stack(profile.stack_count(), none);
  HashMap<std::pair<u64, u64>, u32> others;
  groups_.reserve(profile.samples.size());

  for (size_t index = 0; index < profile.samples.size(); ++index) {
    const stacks::Profile::Sample& sample = profile.samples[index];
    if (!kept_threads[sample.thread] || (chooses_code && !frame_keys.keeps(sample.place))) continue;

    const Group wanted{sample_keys.context_of(profile, index), frame_keys.own_site(sample.place),
                       sample.stack};
    const auto key_of = [](const Group& it) {
      return std::pair<u64, u64>(pair_key(it.context, it.own_site), it.stack);
    };

    u32& group = latest_of_stack[sample.stack];
    if (group == none) {
      group = groups_.size();
    } else if (key_of(groups_[group]) != key_of(wanted)) {
      others.try_emplace(key_of(groups_[group]), group);
      group = others.try_emplace(key_of(wanted), groups_.size()).first->second;
    }
    if (group == groups_.size()) groups_.push_back(wanted);
    groups_[group].weight.add({sample.period, sample.count});

    if (keeps_measures) {
      measures_.resize(groups_.size());
      measures_[group].push_back(sample_keys.measure(profile.visit_of(index)));
    }
  }
}

void Tally::add_rows(const SampleKeys& sample_keys) {
  for (const Group& group : groups_) {
    const u32 table = sample_keys.table_of(group.context);
    if (table >= kept_.size()) kept_.resize(table + 1);
    kept_[table].add(group.weight);
  }

  // Most sites have only one row, and so need no search.
  std::vector<u32> latest_rows(site_count_, none);
  HashMap<u64, u32> others;

  for_each_hit([&](u32 index, u32 site, u32 position) {
    const Group& group = groups_[index];
    u32& latest = latest_rows[site];
    if (latest == none) {
      latest = rows_.size();
    } else if (rows_[latest].context != group.context) {
      others.try_emplace(pair_key(rows_[latest].context, site), latest);
      latest = others.try_emplace(pair_key(group.context, site), rows_.size()).first->second;
    }
    if (latest == rows_.size()) {
      rows_.push_back({sample_keys.table_of(group.context), group.context, site});
    }

    Row& row = rows_[latest];
    row.total.add(group.weight);
    if (site == group.own_site) row.own.add(group.weight);
    row.depth = std::max<u32>(row.depth, stack(group.stack).size() - position);
  });
}

}  // namespace perflet::report
