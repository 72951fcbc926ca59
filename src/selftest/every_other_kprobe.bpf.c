// The same as every_other_legacy.bpf.c, on the kernel's function that serves the call.
#define EVENT "func=do_epoll_wait"
#include "every_other_legacy.bpf.c"  // NOLINT(bugprone-suspicious-include)
