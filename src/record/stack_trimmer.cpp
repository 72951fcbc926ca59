#include "record/stack_trimmer.h"

namespace perflet::record {

StackTrimmer::StackTrimmer(const OpenEvents& events) {
  for (const OpenEvents::Source* source : events.all_sources()) {
    if (source->attribute.sample_stack_user == 0) continue;

    const bool has_ids = layouts_.emplace_back(source->attribute).offsets().id != 0;
    for (const auto& descriptor : source->descriptors) {
      by_id_[has_ids ? descriptor.id : 0] = layouts_.size() - 1;
    }
  }
}

// A copy is its room's size, the room, and how much of it is filled. perflet asks for no field
// that comes after it.
void StackTrimmer::trim_copy(std::byte* sample) {
  const perfdata::Record record(sample);
  const auto found = by_id_.find(layouts_[0].id(record));
  if (found == by_id_.end()) return;

  layouts_[found->second].decode(record, decoded_);
  const Bytes filled = decoded_.user_stack.first(std::min(decoded_.user_stack.size(), longest_));
  if (filled.empty()) return;
  if (filled.size() < decoded_.user_stack.size()) ++cut_count_;

  const size_t start = filled.data() - sample;
  const size_t room = round_up(filled.size(), sizeof(u64));
  store<u64>(sample + start - sizeof(u64), room);
  store<u64>(sample + start + room, filled.size());
  store<u16>(sample + offsetof(perf_event_header, size), start + room + sizeof(u64));
}

}  // namespace perflet::record
