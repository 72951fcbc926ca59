#include "perfdata/event_index.h"

#include <algorithm>

#include "perfdata/features.h"

namespace perflet::perfdata {

void EventIndex::update(const Header& header) {
  const std::span events(header.events);
  for (u32 event = layouts_.size(); event < events.size(); ++event) {
    layouts_.emplace_back(events[event].attribute);
    for (const u64 id : events[event].ids) add_id(id, event);
  }

  const auto described = header.get<GroupDescriptions>().value_or(GroupDescriptions{});
  size_t ungrouped = events.size();
  for (const auto& group : described.groups) {
    if (u64{group.leader} + group.size > events.size() || group.size > ungrouped) continue;
    ungrouped -= group.size;
    if (std::ranges::none_of(events.subspan(group.leader, group.size), counts_branches,
                             &Event::attribute)) {
      continue;
    }
    for (u32 event = group.leader; event < group.leader + group.size; ++event) {
      layouts_[event] = SampleLayout(events[event].attribute, /*group_counts_branches=*/true);
    }
  }
}

void EventIndex::add_id(u64 id, u32 event) {
  // The first claim stands: a record must be identified alike when queued and when released.
  if (id != 0 && events_by_id_.emplace(id, event).second) slots_[id % slot_count] = {id, event};
}

u32 EventIndex::search(u64 id) const {
  if (id == 0) return 0;
  const auto found = events_by_id_.find(id);
  return found != events_by_id_.end() ? found->second : Entry::no_event;
}

void EventIndex::identify_side_band(Entry& entry) const {
  if (layouts_.empty()) return;

  // Unlike a sample, it is of use whichever event asked for it.
  const u32 event = layouts_.size() == 1 ? 0 : event_of(layouts_[0].id(entry.record));
  entry.event = event != Entry::no_event ? event : 0;
  entry.time = layouts_[entry.event].trailer(entry.record).time;
}

}  // namespace perflet::perfdata
