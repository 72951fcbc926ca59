// Each kind of summary, a timer and the log, over the descriptors that epoll_calls passes.
#include <perflet.h>

enum parity { EVEN, ODD };

PERFLET_COUNTER(calls);
PERFLET_COUNTER(by_name, perflet_name comm, enum parity parity, perflet_syscall call);
PERFLET_COUNTER(by_result, perflet_errno error, perflet_text note);
PERFLET_COUNTER(by_descriptor, int fd);
PERFLET_SUM(offsets, char sign[2]);
PERFLET_HISTOGRAM(spread);
PERFLET_TIME_HISTOGRAM(latency, u8 unit);
PERFLET_TIMER(call);

const volatile bool logs = false;
static const char note[] = "a \"b\"\n\x1b\xff";

SEC("syscalls:sys_enter_epoll_pwait")
int enter(struct perflet_sys_enter* entry) {
  const int fd = (int)entry->args[0];
  perflet_count(calls);
  perflet_count(by_name, perflet_comm(), fd & 1, entry->nr);
  perflet_count(by_descriptor, fd);
  perflet_add(offsets, 1000 - fd, "-");
  perflet_observe(spread, fd - 1001);
  if (logs) perflet_printf("fd %d of %s\n", fd, perflet_comm().text);
  perflet_start(call);
  return 0;
}

SEC("syscalls:sys_exit_epoll_pwait")
int leave(struct perflet_sys_exit* exit) {
  perflet_observe(latency, perflet_stop(call), 1);
  perflet_count(by_result, (int)-exit->ret, perflet_text_at(note));
  return 0;
}
