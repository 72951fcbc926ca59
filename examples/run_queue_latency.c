// Charts how long threads that are ready to run wait for a CPU.
//
//   perflet record -e run_queue_latency.c -- make -j8
//   perflet record -e run_queue_latency.c -p PID
//
// A wake-up fires in the waker, and a switch in the task that leaves the CPU. Both programs
// therefore run for every task, and ask whether the one that waits is recorded.
#include <vmlinux.h>

#include <perflet.h>

// The bits of prev_state that say why a task cannot run. Preemption sets only a higher one.
#define NOT_RUNNABLE 0xff

PERFLET_KEYED_TIMER(queued);
PERFLET_TIME_HISTOGRAM(latency);

// The pattern takes in sched_wakeup_new, for a thread's first wait.
SEC("scope=all;sched:sched_wakeup*")
int woken(struct trace_event_raw_sched_wakeup_template* event) {
  const u32 tid = event->pid;
  if (perflet_recorded(tid)) perflet_start_for(queued, tid);
  return 0;
}

SEC("scope=all;sched:sched_switch")
int switched(struct trace_event_raw_sched_switch* event) {
  const u32 previous = event->prev_pid;
  if (event->prev_state & NOT_RUNNABLE) {
    // A wake-up that came while it was still running began no wait.
    perflet_stop_for(queued, previous);
  } else if (previous != 0 && perflet_recorded(previous)) {
    // It goes back on the queue with no wake-up. Thread 0 is the idle task.
    perflet_start_for(queued, previous);
  }

  const u64 waited = perflet_stop_for(queued, event->next_pid);
  if (waited) perflet_observe(latency, waited);
  return 0;
}
