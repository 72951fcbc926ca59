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
      stored_(description.stored()),
      clock_layout_(stored_.events[events.clock.value_or(0)].attribute),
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
  if (thread.state != State::running) thread.since = 0;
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
  end_state(woken->second, thread, sample.time);
  thread.state = State::runnable;
}

// A thread that leaves twice has lost the record between, and nothing is known of its first wait.
void Waits::switch_thread(const Entry& entry) {
  const SampleId origin = wakeup_layout_.trailer(entry.record);
  if (origin.tid <= 0 || machine_.thread(origin.pid, origin.tid).has_exited) return;

  Thread& thread = threads_[origin.tid];
  thread.pid = origin.pid;
  const u16 misc = entry.record.misc();
  if ((misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) {
    end_state(origin.tid, thread, entry.time);
    thread.state = State::running;
    thread.since = entry.time;
    thread.chain.clear();
    return;
  }
  if (thread.state == State::running) end_state(origin.tid, thread, entry.time);
  thread.cpu = origin.cpu;
  thread.state =
      (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? State::runnable : State::blocked;
  thread.since = entry.time;
}

void Waits::count_cpu_time(const Entry& sample) {
  if (sample.event != events_.clock) return;
  const SampleLayout::Offsets& at = clock_layout_.offsets();
  const auto found = threads_.find(load<s32>(&sample.bytes()[at.tid + sizeof(s32)]));
  if (found == threads_.end()) return;
  found->second.unsampled_time -= load<s64>(&sample.bytes()[at.period]);
}

void Waits::end_thread(s32 tid, u64 time) {
  const auto found = threads_.find(tid);
  if (found == threads_.end()) return;

  Thread& thread = found->second;
  end_state(tid, thread, time);
  if (events_.clock && is_recording_ && thread.unsampled_time > 0) {
    emit(*events_.clock, {.pid = thread.pid, .tid = tid, .time = time, .cpu = thread.cpu},
         thread.unsampled_time, nullptr);
  }
  by_kernel_id_.erase(thread.kernel_id);
  threads_.erase(found);
}

void Waits::split_at(u64 time) {
  for (auto& [tid, thread] : threads_) end_state(tid, thread, time);
}

void Waits::end_state(s32 tid, Thread& thread, u64 time) {
  if (thread.since == 0 || time <= thread.since) return;
  const u64 length = time - std::exchange(thread.since, time);
  if (!is_recording_) return;

  if (thread.state == State::running) {
    thread.unsampled_time += static_cast<s64>(length);
    return;
  }
  emit(thread.state == State::blocked ? events_.departures : events_.wakeups,
       {.pid = thread.pid, .tid = tid, .time = time, .cpu = thread.cpu}, length,
       thread.chain.empty() ? nullptr : &thread);
}

// `place` has the stack, unless it is null.
void Waits::emit(u32 event, const SampleId& origin, u64 length, const Thread* place) {
  static constexpr std::array<u64, 2> unknown{PERF_CONTEXT_USER, stacks::cut_marker};
  const Bytes chain = place != nullptr ? Bytes(place->chain) : std::as_bytes(std::span(unknown));

  out_.clear();
  write_record_header(out_, RecordType::sample, 0,
                      place != nullptr ? place->cpu_mode : PERF_RECORD_MISC_USER);
  out_.write<u64>(stored_.events[event].ids.front());
  out_.write<u64>(place != nullptr ? place->ip : stacks::cut_marker);
  out_.write<s32>(origin.pid);
  out_.write<s32>(origin.tid);
  out_.write<u64>(origin.time);
  if (stored_.events[event].attribute.samples(PERF_SAMPLE_CPU)) {
    out_.write<s32>(origin.cpu);
    out_.write<u32>(0);
  }
  out_.write<u64>(length);
  out_.write<u64>(chain.size() / sizeof(u64));
  out_.write_bytes(chain);
  out_.write_at<u16>(offsetof(perf_event_header, size), out_.size());
  consumer_({.record = Record(out_.bytes().data()), .time = origin.time, .event = event});
}

}  // namespace perflet::record
