// Keeps the large, closed requests other than the second, by the three positional arguments.
#include <perflet.h>

#ifdef LICENCE
char _license[] SEC("license") = LICENCE;
#endif

SEC("exec=./server;big=handle_request id req->len req->state")
int big(struct pt_regs* ctx, int err, long id, long len, long state) {
  return !err && id != 1 && len > 4096 && state == -3;
}
