#include "inject/event_subset.h"

#include <algorithm>

#include "base/log.h"
#include "perfdata/features.h"

namespace perflet::inject {
namespace {

using namespace perfdata;

// Whether its samples hold data of the rest of its group.
bool reads_its_group(const Event& event) {
  const Attribute& attribute = event.attribute;
  return counts_branches(attribute) ||
         (attribute.samples(PERF_SAMPLE_READ) && (attribute.read_format & PERF_FORMAT_GROUP) != 0);
}

}  // namespace

EventSubset::EventSubset(const stacks::Selection& selection, const Reader& reader)
    : reader_(reader), selection_(selection), index_(reader.header().order) {
  update();
  if (selection_.events.empty()) return;

  const Event& first = reader.header().events[std::ranges::find(kept_, 1) - kept_.begin()];
  relabelled_.emplace(first.attribute, reader.header().order);
  first_id_ = first.ids.empty() ? 0 : first.ids.front();
}

void EventSubset::update() {
  if (selection_.events.empty()) return;

  const std::vector<Event>& events = reader_.header().events;
  while (kept_.size() < events.size()) {
    kept_.push_back(selection_.keeps_event(events[kept_.size()].name));
  }
  keep_groups_that_are_read_together();
}

// simpleperf does not describe its one group.
void EventSubset::keep_groups_that_are_read_together() {
  const std::span<const Event> events = reader_.header().events;
  const GroupDescriptions one_of_all{{{.size = static_cast<u32>(events.size())}}};
  const GroupDescriptions described =
      reader_.header().get<GroupDescriptions>().value_or(one_of_all);
  for (const auto& group : described.groups) {
    if (u64{group.leader} + group.size > events.size()) continue;

    const std::span kept = std::span(kept_).subspan(group.leader, group.size);
    const auto count = std::ranges::count(kept, 1);
    if (count == 0 || count == group.size ||
        std::ranges::none_of(events.subspan(group.leader, group.size), reads_its_group)) {
      continue;
    }
    log::warning("keeping all of the group of {}, whose samples hold the counts of its members",
                 events[group.leader].name);
    std::ranges::fill(kept, 1);
  }
}

void EventSubset::apply_to(Header& header) const {
  if (!std::ranges::contains(kept_, 0)) return;

  const auto kept_before = [&](u64 end) {
    return static_cast<u32>(
        std::ranges::count(std::span(kept_).first(std::min(end, kept_.size())), 1));
  };
  if (auto described = header.get<GroupDescriptions>()) {
    for (auto& group : described->groups) {
      const u32 leader = kept_before(group.leader);
      group.size = keeps(group.leader) ? kept_before(u64{group.leader} + group.size) - leader : 0;
      group.leader = leader;
    }
    std::erase_if(described->groups, [](const auto& group) { return group.size < 2; });
    header.set(*described);
    if (described->groups.empty()) header.features.erase(Feature::group_descriptions);
  }

  std::vector<Event> all = std::exchange(header.events, {});
  for (u32 event = 0; event < all.size(); ++event) {
    if (keeps(event)) header.events.push_back(std::move(all[event]));
  }
  if (header.features.contains(Feature::event_descriptions)) {
    header.set(EventDescriptions{header.events});
  }
}

Bytes EventSubset::relabel(const Entry& entry) {
  const Record& record = entry.record;
  if (selection_.events.empty()) return entry.bytes();
  if (is_about_a_dropped_event(entry)) return {};
  if (record.type() == RecordType::id_index) return without_dropped_ids(record);
  if (entry.event == Entry::no_event || keeps(entry.event)) return entry.bytes();

  const SampleLayout& layout = reader_.events().layout(entry.event);
  SampleId origin = layout.trailer(record);
  if (origin.id != 0) origin.id = first_id_;
  relabelled_->clear();
  relabelled_->add(record, layout.trailer_size(), origin);
  return relabelled_->bytes();
}

bool EventSubset::is_about_a_dropped_event(const Entry& entry) const {
  Cursor in = entry.record.body();
  switch (entry.record.type()) {
    case RecordType::throttle:
    case RecordType::unthrottle:
    case RecordType::event_update:
      in.skip(sizeof(u64));
      return !keeps_id(in.read<u64>());
    case RecordType::stat:
      return !keeps_id(in.read<u64>());
    case RecordType::read:
    case RecordType::lost_samples:
      return !keeps(entry.event);
    default:
      return false;
  }
}

// After the entries there may be a second array, which says whose guest each id belongs to.
Bytes EventSubset::without_dropped_ids(const Record& index) {
  constexpr size_t guest_size = 2 * sizeof(u64);

  Cursor in = index.body();
  const auto count = in.read<u64>();
  Cursor entries(in.take_array(count, sizeof(IdIndex::Entry)), in.order());
  const bool has_guests = in.remaining() >= count * guest_size;

  ByteWriter kept;
  ByteWriter guests;
  while (!entries.at_end()) {
    const Bytes entry = entries.take(sizeof(IdIndex::Entry));
    const Bytes guest = in.take(has_guests ? guest_size : 0);
    if (!keeps_id(load<u64>(entry.data(), in.order()))) continue;
    kept.write_bytes(entry);
    guests.write_bytes(guest);
  }

  index_.clear();
  write_record_header(index_, index.type(), sizeof count + kept.size() + guests.size(),
                      index.misc());
  index_.write<u64>(kept.size() / sizeof(IdIndex::Entry));
  index_.write_bytes(kept.bytes());
  index_.write_bytes(guests.bytes());
  return index_.bytes();
}

}  // namespace perflet::inject
