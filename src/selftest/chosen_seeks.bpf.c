// Keeps the seeks on a read-only /dev/null that go to an even offset from its start.
#include <perflet.h>

enum { FMODE_WRITE = 2, SEEK_SET = 0 };

SEC("func=null_lseek file->f_mode offset orig")
int chosen_seeks(struct pt_regs* ctx, int err, long mode, long offset, long whence) {
  if (err || (mode & FMODE_WRITE)) return 0;
  return whence == SEEK_SET && (offset & 1) == 0;
}
