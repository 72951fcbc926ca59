#pragma once

#include <functional>
#include <unordered_map>

#include "perfdata/event_index.h"
#include "record/description.h"
#include "stacks/machine.h"

namespace perflet::record {

// Turns what the scheduler does with each thread into one sample for each wait:
//
//   sched_switch, with the stack ─► SWITCH out ── blocked ─► sched_wakeup ── runnable ─► SWITCH in
//
// A thread that is preempted is runnable at once. Only the first of those can find its ring full of
// stacks, and the wait is then recorded without one.
class Waits {
 public:
  using Consumer = std::function<void(const perfdata::Entry&)>;

  // Makes the two events of `stored` those of the waits that come out.
  static void describe(const WaitEvents& events, perfdata::Header& stored);

  // `machine` is kept up by the caller.
  Waits(const WaitEvents& events, const Description& description, stacks::Machine& machine,
        Consumer consumer);

  bool takes(const perfdata::Entry& entry) const {
    return entry.event == events_.departures || entry.event == events_.wakeups;
  }

  // In the order of time. `finished` is the entry's record, with its stack unwound.
  void apply(const perfdata::Entry& entry, const perfdata::Record& finished);

  // Each thread has its own timer, which one that ends soon never sees run out. So the CPU time
  // that its samples leave out is given one more, without a stack, when it ends.
  void count_cpu_time(const perfdata::Entry& sample);
  void end_thread(s32 tid, u64 time);

  // Records the waits that are open as far as they have come.
  void split_at(u64 time);

  // While this is off, waits are followed and not recorded. It is off at first.
  void set_recording(bool is_on) { is_recording_ = is_on; }

 private:
  enum class State { running, blocked, runnable };

  struct Thread {
    s32 pid = 0;
    s32 kernel_id = 0;
    State state = State::running;
    u64 since = 0;
    s64 unsampled_time = 0;

    // Where it left the CPU. The chain is as a sample has it, or empty if that is not known.
    s32 cpu = 0;
    u16 cpu_mode = 0;
    u64 ip = 0;
    Buffer chain;
  };

  void depart(const perfdata::Record& sample);
  void wake(const perfdata::Entry& sample);
  void switch_thread(const perfdata::Entry& entry);
  void end_state(s32 tid, Thread& thread, u64 time);
  void emit(u32 event, const perfdata::SampleId& origin, u64 length, const Thread* place);

  WaitEvents events_;
  perfdata::SampleLayout departure_layout_;
  perfdata::SampleLayout wakeup_layout_;
  const perfdata::Header& stored_;
  perfdata::SampleLayout clock_layout_;
  stacks::Machine& machine_;
  Consumer consumer_;

  // Tracepoints give threads the kernel's own ids, which in a PID namespace are not perflet's.
  std::unordered_map<s32, Thread> threads_;
  std::unordered_map<s32, s32> by_kernel_id_;

  bool is_recording_ = false;
  perfdata::Sample decoded_;
  ByteWriter out_;
};

}  // namespace perflet::record
