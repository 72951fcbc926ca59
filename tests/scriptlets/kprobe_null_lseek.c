// Keeps the seeks on a read-only /dev/null that go to an even offset, but not from the current one.
#include <perflet.h>

enum { FMODE_WRITE = 2, SEEK_CUR = 1 };

SEC("func=null_lseek file->f_mode offset orig")
int chosen(struct pt_regs* ctx, int err, long f_mode, long offset, long orig) {
  return !err && !(f_mode & FMODE_WRITE) && (offset & 1) == 0 && orig != SEEK_CUR;
}
