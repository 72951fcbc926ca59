// Keeps the wake-ups of recorded threads, whichever task they happen in.
#include <perflet.h>
#include <vmlinux.h>

SEC("scope=all;sched:sched_waking")
int woken(struct trace_event_raw_sched_wakeup_template* event) {
  return perflet_recorded(event->pid);
}
