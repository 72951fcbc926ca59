#include "record/sleepers.h"

#include <sys/uio.h>

#include <bit>

#include "kernel/sampled_registers.h"
#include "perfdata/record_buffer.h"
#include "stacks/places.h"

namespace perflet::record {
namespace {

using namespace perfdata;

using kernel::SavedRegisters;

// As much as fits in a record beside the other fields.
constexpr size_t longest_copy = size_t{62} << 10;

// The guard page of the next thread's stack ends it.
Bytes copy_stack(pid_t tid, u64 stack_pointer, MutableBytes room) {
  const iovec here{room.data(), room.size()};
  const iovec there{std::bit_cast<void*>(stack_pointer), room.size()};
  const ssize_t size = process_vm_readv(tid, &here, 1, &there, 1, 0);
  return room.first(std::max<ssize_t>(size, 0) / sizeof(u64) * sizeof(u64));
}

// As the kernel would find it, if the stack is all there.
std::vector<u64> frame_pointer_chain(const SavedRegisters& registers, Bytes stack) {
  constexpr size_t frame_size = 2 * sizeof(u64);
  constexpr u64 largest_stack = u64{8} << 20;

  std::vector<u64> chain{PERF_CONTEXT_USER, registers.instruction_pointer};
  u64 least = 0;
  u64 at = registers.frame_pointer - registers.stack_pointer;
  while (at >= least && at < stack.size() && stack.size() - at >= frame_size) {
    chain.push_back(load<u64>(&stack[at + sizeof(u64)]));
    least = at + frame_size;
    at = load<u64>(&stack[at]) - registers.stack_pointer;
  }
  const bool goes_on = at >= least && at < largest_stack;
  if (chain.size() == 2 || goes_on) chain.push_back(stacks::cut_marker);
  return chain;
}

void write_copy(const SavedRegisters& registers, Bytes stack, ByteWriter& out) {
  out.write<u64>(PERF_SAMPLE_REGS_ABI_64);
  for (const u64 value : registers.sampled) out.write<u64>(value);
  out.write<u64>(stack.size());
  out.write_bytes(stack);
  if (!stack.empty()) out.write<u64>(stack.size());
}

// It has the fields that the plan gives that event, and no record of the tracepoint.
Buffer departure_of(const perflet_sleeper& sleeper, const Event& event, u64 time,
                    MutableBytes room) {
  const auto registers = SavedRegisters::from(sleeper.registers);
  const Bytes stack = copy_stack(sleeper.tid, registers.stack_pointer, room);
  const bool copies_stack = event.attribute.samples(PERF_SAMPLE_STACK_USER);
  const auto chain = copies_stack ? std::vector<u64>() : frame_pointer_chain(registers, stack);

  ByteWriter out;
  write_record_header(out, RecordType::sample, 0, PERF_RECORD_MISC_USER);
  out.write<u64>(event.ids.front());
  out.write<u64>(registers.instruction_pointer);
  out.write<s32>(sleeper.pid);
  out.write<s32>(sleeper.tid);
  for (const u64 word : {time, u64{0}, u64{chain.size()}}) out.write<u64>(word);
  for (const u64 address : chain) out.write<u64>(address);
  out.write<u32>(sizeof(u32));
  out.write<u32>(0);
  if (copies_stack) write_copy(registers, stack, out);
  out.write_at<u16>(offsetof(perf_event_header, size), out.size());
  return out.release();
}

}  // namespace

Buffer describe_sleepers(std::span<const perflet_sleeper> sleepers, const WaitEvents& events,
                         const Header& incoming, u64 time) {
  ByteWriter leaving;
  write_record_header(leaving, RecordType::context_switch, 0, PERF_RECORD_MISC_SWITCH_OUT);
  const Event& wakeups = incoming.events[events.wakeups];

  ByteWriter all;
  Buffer room(longest_copy);
  for (const perflet_sleeper& sleeper : sleepers) {
    all.write_bytes(departure_of(sleeper, incoming.events[events.departures], time, room));

    RecordBuffer record(wakeups.attribute);
    record.add(Record(leaving.bytes().data()), 0,
               {.pid = sleeper.pid, .tid = sleeper.tid, .time = time, .id = wakeups.ids.front()});
    all.write_bytes(record.bytes());
  }
  return all.release();
}

}  // namespace perflet::record
