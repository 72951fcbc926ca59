// Records each request to libc's allocator with its size, to show who allocates the most.
//
//   perflet record -g -e allocations.c --set least_size=100000 -- ./program
//   perflet flamegraph --weigh-by size
//
// A block that realloc has grown counts again, with its whole new size.
#include <perflet.h>

const volatile u64 least_size = 0;

// No process has room for more, so such a request fails.
static int is_wanted(u64 size) {
  return size >= least_size && size < 1ULL << 47;
}

// Up to this, the aligned allocators leave the work to malloc.
enum { usual_alignment = 16 };

SEC("exec=libc;inlines=no;malloc size=$arg1:u64")
int plain(struct pt_regs* ctx, int err, long size) {
  return is_wanted(size);
}

SEC("exec=libc;inlines=no;calloc size=$arg1*$arg2")
int cleared(struct pt_regs* ctx, int err, long size) {
  return is_wanted(size);
}

// So does realloc, without an old block.
SEC("exec=libc;inlines=no;realloc size=$arg2:u64 old=$arg1:x64")
int resized(struct pt_regs* ctx, int err, long size, long old) {
  return old && is_wanted(size);
}

SEC("exec=libc;inlines=no;aligned_alloc size=$arg2:u64 alignment=$arg1:u64")
int aligned_block(struct pt_regs* ctx, int err, long size, long alignment) {
  return alignment > usual_alignment && is_wanted(size);
}

SEC("exec=libc;inlines=no;posix_memalign size=$arg3:u64 alignment=$arg2:u64")
int stored(struct pt_regs* ctx, int err, long size, long alignment) {
  return alignment > usual_alignment && is_wanted(size);
}
