// Keeps the hits at which a read failed, if all that it is told of them is consistent.
#include <perflet.h>

SEC("exec=./faults;inspect id item->size")
int failed(struct pt_regs* ctx, int err, long id, long size) {
  return err == 1 && id == 0 && size == 0 && perflet_unread(size) && !perflet_unread(id);
}
