#include "record/waits.h"

#include "perfdata/record_buffer.h"
#include "stacks/places.h"

namespace perflet::record {
namespace {

using namespace perfdata;

// Once its stack has been unwound.
Attribute without_copy(Attribute attribute) {
  attribute.sample_type &= ~(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
  return attribute;
}

}  // namespace

// Every tool takes the period of that clock for nanoseconds.
void Waits::describe(const WaitEvents& events, Header& stored) {
  Attribute& blocked = stored.events[events.departures].attribute;
  blocked.type = PERF_TYPE_SOFTWARE;
  blocked.config = PERF_COUNT_SW_CPU_CLOCK;
  blocked.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                        PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                        PERF_SAMPLE_CALLCHAIN;
  stored.events[events.wakeups].attribute = blocked;
}

Waits::Waits(const WaitEvents& events, const Description& description, stacks::Machine& machine,
             Consumer consumer)
    : events_(events),
      departure_layout_(without_copy(description.incoming().events[events.departures].attribute)),
      wakeup_layout_(description.incoming().events[events.wakeups].attribute),
      blocked_id_(description.stored().events[events.departures].ids.front()),
      runnable_id_(description.stored().events[events.wakeups].ids.front()),
      machine_(machine),
      consumer_(std::move(consumer)) {}

void Waits::apply(const Entry& entry, const Record& finished) {
  const RecordType type = entry.record.type();
  if (type == RecordType::sample) {
    entry.event == events_.departures ? depart(finished) : wake(entry);
  } else if (type == RecordType::context_switch || type == RecordType::context_switch_cpu_wide) {
    switch_thread(entry);
  }
}

void Waits::depart(const Record& sample) {
  departure_layout_.decode(sample, decoded_);
  if (decoded_.tid <= 0 || machine_.thread(decoded_.pid, decoded_.tid).has_exited) return;

  Thread& thread = threads_[decoded_.tid];
  thread.state = State::running;
  thread.cpu_mode = decoded_.cpu_mode;
  thread.ip = decoded_.ip;
  thread.chain.assign(decoded_.callchain.bytes().begin(), decoded_.callchain.bytes().end());
  if (thread.kernel_id == 0 && decoded_.raw.size() >= events_.departing_thread_at + sizeof(s32)) {
    thread.kernel_id = load<s32>(&decoded_.raw[events_.departing_thread_at]);
    by_kernel_id_[thread.kernel_id] = decoded_.tid;
  }
}

void Waits::wake(const Entry& sample) {
  const size_t raw = wakeup_layout_.raw_offset(sample.record) + sizeof(u32);
  const auto woken = by_kernel_id_.find(load<s32>(&sample.bytes()[raw]));
  if (woken == by_kernel_id_.end()) return;

  Thread& thread = threads_[woken->second];
  if (thread.state != State::blocked) return;
  end_wait(woken->second, thread, sample.time);
  thread.state = State::runnable;
}

// A thread that leaves twice has lost the record between, and nothing is known of its first wait.
void Waits::switch_thread(const Entry& entry) {
  const SampleId origin = wakeup_layout_.trailer(entry.record);
  if (origin.tid <= 0 || machine_.thread(origin.pid, origin.tid).has_exited) return;

  Thread& thread = threads_[origin.tid];
  const u16 misc = entry.record.misc();
  if ((misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) {
    end_wait(origin.tid, thread, entry.time);
    thread.state = State::running;
    thread.chain.clear();
    return;
  }
  thread.pid = origin.pid;
  thread.cpu = origin.cpu;
  thread.state =
      (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? State::runnable : State::blocked;
  thread.since = entry.time;
}

void Waits::forget(s32 tid) {
  const auto found = threads_.find(tid);
  if (found == threads_.end()) return;
  by_kernel_id_.erase(found->second.kernel_id);
  threads_.erase(found);
}

void Waits::split_at(u64 time) {
  for (auto& [tid, thread] : threads_) end_wait(tid, thread, time);
}

void Waits::end_wait(s32 tid, Thread& thread, u64 time) {
  if (thread.state == State::running || time <= thread.since) return;
  const u64 length = time - std::exchange(thread.since, time);
  if (!is_recording_) return;

  static constexpr std::array<u64, 2> unknown{PERF_CONTEXT_USER, stacks::cut_marker};
  const bool has_stack = !thread.chain.empty();
  const Bytes chain = has_stack ? Bytes(thread.chain) : std::as_bytes(std::span(unknown));
  const bool is_blocked = thread.state == State::blocked;

  // In the order of `describe`.
  const std::array<u64, 7> fields{is_blocked ? blocked_id_ : runnable_id_,
                                  has_stack ? thread.ip : stacks::cut_marker,
                                  std::bit_cast<u64>(std::array{thread.pid, tid}),
                                  time,
                                  std::bit_cast<u64>(std::array{thread.cpu, 0U}),
                                  length,
                                  chain.size() / sizeof(u64)};
  out_.clear();
  write_record_header(out_, RecordType::sample, sizeof fields + chain.size(),
                      has_stack ? thread.cpu_mode : PERF_RECORD_MISC_USER);
  out_.write_bytes(std::as_bytes(std::span(fields)));
  out_.write_bytes(chain);
  consumer_({.record = Record(out_.bytes().data()),
             .time = time,
             .event = is_blocked ? events_.departures : events_.wakeups});
}

}  // namespace perflet::record
