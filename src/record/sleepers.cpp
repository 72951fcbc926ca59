#include "record/sleepers.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "kernel/processes.h"
#include "kernel/sampled_registers.h"
#include "perfdata/record_buffer.h"
#include "stacks/places.h"

namespace perflet::record {
namespace {

using namespace perfdata;

struct Sleeper {
  SampleId task;
  u64 stack_pointer = 0;
  u64 instruction_pointer = 0;
};

// The file says "running", or ends with those two registers. A thread of the kernel's has zeros.
std::optional<Sleeper> find_sleeper(pid_t tid) {
  const std::string state = read_setting(fmt::format("/proc/{}/syscall", tid));
  const auto words = split(state, " ");
  const auto thread = words.size() >= 3 ? kernel::find_thread(tid) : std::nullopt;
  if (!thread) return std::nullopt;

  const Sleeper sleeper{{.pid = thread->pid, .tid = tid},
                        parse_integer<u64>(words[words.size() - 2]).value_or(0),
                        parse_integer<u64>(words.back()).value_or(0)};
  return sleeper.stack_pointer != 0 ? std::optional(sleeper) : std::nullopt;
}

void write_stack(const Sleeper& sleeper, ByteWriter& out) {
  out.write<u64>(PERF_SAMPLE_REGS_ABI_64);
  for (const u64 value :
       kernel::register_values(sleeper.stack_pointer, sleeper.instruction_pointer)) {
    out.write<u64>(value);
  }

  Buffer stack(size_t{62} << 10);
  const Fd memory(
      open(fmt::format("/proc/{}/mem", sleeper.task.tid).c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t size =
      pread(memory.get(), stack.data(), stack.size(), static_cast<off_t>(sleeper.stack_pointer));
  stack.resize(std::max<ssize_t>(size, sizeof(u64)) / sizeof(u64) * sizeof(u64));
  out.write<u64>(stack.size());
  out.write_bytes(stack);
  out.write<u64>(stack.size());
}

// It has the fields that the plan gives that event, and no record of the tracepoint.
Buffer departure_of(const Sleeper& sleeper, const Event& event, u64 time) {
  const bool copies_stack = event.attribute.samples(PERF_SAMPLE_STACK_USER);
  std::vector<u64> chain;
  if (!copies_stack) chain = {PERF_CONTEXT_USER, sleeper.instruction_pointer, stacks::cut_marker};

  ByteWriter out;
  write_record_header(out, RecordType::sample, 0, PERF_RECORD_MISC_USER);
  out.write<u64>(event.ids.front());
  out.write<u64>(sleeper.instruction_pointer);
  out.write<s32>(sleeper.task.pid);
  out.write<s32>(sleeper.task.tid);
  for (const u64 word : {time, u64{0}, u64{chain.size()}}) out.write<u64>(word);
  for (const u64 address : chain) out.write<u64>(address);
  out.write<u32>(sizeof(u32));
  out.write<u32>(0);
  if (copies_stack) write_stack(sleeper, out);
  out.write_at<u16>(offsetof(perf_event_header, size), out.size());
  return out.release();
}

std::vector<pid_t> threads_of(const Target& target) {
  if (target.kind != Target::Kind::system) return target.threads();
  return Target{.kind = Target::Kind::processes, .ids = kernel::all_processes()}.threads();
}

}  // namespace

Buffer describe_sleepers(const Target& target, const WaitEvents& events, const Header& incoming,
                         u64 time) {
  ByteWriter leaving;
  write_record_header(leaving, RecordType::context_switch, 0, PERF_RECORD_MISC_SWITCH_OUT);
  const Event& wakeups = incoming.events[events.wakeups];

  ByteWriter all;
  for (const pid_t tid : threads_of(target)) {
    const std::optional<Sleeper> sleeper = find_sleeper(tid);
    if (!sleeper) continue;
    all.write_bytes(departure_of(*sleeper, incoming.events[events.departures], time));

    RecordBuffer record(wakeups.attribute);
    record.add(Record(leaving.bytes().data()), 0,
               {.pid = sleeper->task.pid, .tid = tid, .time = time, .id = wakeups.ids.front()});
    all.write_bytes(record.bytes());
  }
  return all.release();
}

}  // namespace perflet::record
