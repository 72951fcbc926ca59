#include "record/stack_trimmer.h"

namespace perflet::record {

using perfdata::Record;

MutableBytes StackTrimmer::take(kernel::Ring& ring, MutableBytes space) {
  size_t size = 0;
  while (space.size() - size > Record::largest_size) {
    const Bytes record = ring.front(spare_);
    if (record.empty()) break;
    size += copy(Record(record.data()), &space[size]);
    taken_size_ += record.size();
    ring.pop(record.size());
  }
  return space.first(size);
}

// Null if its event copies none.
Bytes StackTrimmer::stack_in(const Record& record) {
  if (record.type() != perfdata::RecordType::sample) return {};
  perfdata::Entry entry{.record = record};
  events_.identify(entry);
  if (entry.event == perfdata::Entry::no_event) return {};

  decoded_.user_stack = {};
  events_.layout(entry.event).decode(record, decoded_);
  return decoded_.user_stack;
}

// A copy is its room's size, the room, and how much of it is filled.
size_t StackTrimmer::copy(const Record& record, std::byte* out) {
  const Bytes whole = record.bytes();
  const Bytes stack = stack_in(record);
  const size_t given_room = stack.data() != nullptr ? load<u64>(stack.data() - sizeof(u64)) : 0;
  if (given_room == 0) {
    std::memcpy(out, whole.data(), whole.size());
    return whole.size();
  }

  const size_t start = stack.data() - whole.data();
  const Bytes after = whole.subspan(start + given_room + sizeof(u64));
  const size_t filled = std::min(stack.size(), longest_);
  if (filled < stack.size()) ++cut_count_;

  // Without any room, the last word would have to go too.
  const size_t room = round_up(std::max<size_t>(filled, 1), sizeof(u64));
  std::memcpy(out, whole.data(), start + filled);
  std::memset(out + start + filled, 0, room - filled);
  store<u64>(out + start - sizeof(u64), room);
  store<u64>(out + start + room, filled);
  std::byte* const end = std::ranges::copy(after, out + start + room + sizeof(u64)).out;
  store<u16>(out + offsetof(perf_event_header, size), end - out);
  return end - out;
}

}  // namespace perflet::record
