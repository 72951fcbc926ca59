// Keeps the openat calls that fail.
//
//   perflet record -e failed_opens.c -- cc -c hello.c
//   perflet script
#include <perflet.h>

SEC("syscalls:sys_exit_openat")
int failed(struct perflet_sys_exit* call) {
  return call->ret < 0;
}
