// Reaches arguments by name, those after the third included.
#include <perflet.h>

SEC("exec=./server;found=handle_request%call id req->len req->path:string req->state req->method")
int found(struct pt_regs* ctx, int err, long id, long len, const char* path) {
  return perflet_equal(perflet_str(method), "GET") && path[1] == 'i' && perflet_arg(id) == id &&
         perflet_arg(retval) >= 0 && perflet_arg(duration) > 0;
}
