// Lists the memory that was allocated and never freed, by the stack that allocated it.
//
//   perflet record -g -e leaks.c -o /dev/null -- ./program
//   perflet record -g -e leaks.c -o /dev/null -p PID -- sleep 60
//
// Many runtimes free everything as they exit, and then seem to have no leak. Attach to those while
// they run, or use `--set at_peak=1` to list what was held when the most was.
//
// It sees libc's malloc, calloc, realloc, aligned_alloc, memalign, posix_memalign and free, and so
// also C++'s new and delete.
#include <perflet.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const volatile unsigned most_stacks = 20;
const volatile bool at_peak = false;

// The kernel's side counts the calls that it sends, and the hook those that arrive.
u64 sent, received;

static int send(void) {
  __sync_fetch_and_add(&sent, 1);
  return 1;
}

// A block counts from the return that hands it out, until the entry of the call that takes it back.
// So no other thread can be seen to get the same address in between.
SEC("exec=libc;inlines=no;allocated=malloc%call block=$retval:x64 size=$arg1:u64")
int allocated(struct pt_regs* ctx, int err, long block) {
  return block && send();
}

// These and realloc can end inside another of the allocators, whose returns are trapped anyway.
// Where memalign is aligned_alloc by another name, each block comes twice.
SEC("exec=libc;inlines=no;shared=yes;aligned=aligned_alloc%call block=$retval:x64 size=$arg2:u64")
int aligned_block(struct pt_regs* ctx, int err, long block) {
  return block && send();
}

SEC("exec=libc;inlines=no;shared=yes;aligned_too=memalign%call block=$retval:x64 size=$arg2:u64")
int aligned_too(struct pt_regs* ctx, int err, long block) {
  return block && send();
}

// posix_memalign stores its block through a pointer, after a sample's arguments have been read. So
// the block goes through a map, under what tells that call from others.
struct store {
  u64 pointer, duration;
};

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 65536);
  __type(key, struct store);
  __type(value, u64);
} stored_blocks SEC(".maps");

SEC("exec=libc;inlines=no;stored=posix_memalign%call pointer=$arg1:x64 size=$arg3:u64 $retval:s64")
int stored(struct pt_regs* ctx) {
  const struct store store = {perflet_arg(pointer), perflet_arg(duration)};
  u64 block;
  if ((int)perflet_arg(retval) != 0) return 0;
  return send() && bpf_probe_read_user(&block, sizeof block, (void*)store.pointer) == 0 &&
         bpf_map_update_elem(&stored_blocks, &store, &block, BPF_NOEXIST) == 0;
}

SEC("exec=libc;inlines=no;cleared=calloc%call block=$retval:x64 size=$arg1:u64 count=$arg2:u64")
int cleared(struct pt_regs* ctx, int err, long block) {
  return block && send();
}

SEC("exec=libc;inlines=no;shared=yes;resized=realloc%call block=$retval:x64 size=$arg2:u64 "
    "old=$arg1:x64")
int resized(struct pt_regs* ctx) {
  return send();
}

SEC("exec=libc;inlines=no;resizing=realloc block=$arg1:x64")
int resizing(struct pt_regs* ctx, int err, long block) {
  return block && send();
}

SEC("exec=libc;inlines=no;freed=free block=$arg1:x64")
int freed(struct pt_regs* ctx, int err, long block) {
  return block && send();
}

// A probe's record has its arguments from byte 32, in the order that they are listed.
struct call {
  u64 header[4];
  u64 block, size;
  union {
    u64 count, old;
  };
  u64 duration;
};

struct block {
  u64 pid, address;
  u64 size;
  const struct perflet_stack* stack;
};

struct amount {
  u64 size, count;
};

struct total {
  struct amount held;
  struct perflet_stack stack;

  // What it held at the peak of that number. At any later one, it held what it holds now.
  struct amount peak;
  u64 peak_number;
};

// Trees of <search.h>. A block is in the second while realloc has it, under the id of the thread.
static void *blocks, *in_realloc;

// By the ids of stacks.
static struct total* totals;
static unsigned total_count;

static struct amount held, peak;
static u64 peak_number;

static int by_address(const void* a, const void* b) {
  return memcmp(a, b, 2 * sizeof(u64));
}

static int compare(u64 a, u64 b) {
  return (a > b) - (a < b);
}

static int by_size(const void* a, const void* b) {
  const struct total *first = a, *second = b;
  const int order = compare(second->held.size, first->held.size);
  return order ? order : compare(second->held.count, first->held.count);
}

static int by_frames(const void* a, const void* b) {
  const struct perflet_stack* first = &((const struct total*)a)->stack;
  const struct perflet_stack* second = &((const struct total*)b)->stack;
  int order = compare(first->frame_count, second->frame_count);
  if (!order) order = compare(first->is_cut, second->is_cut);
  for (unsigned at = 0; !order && at < first->frame_count; ++at) {
    order = compare(first->frames[at].offset, second->frames[at].offset);
    if (!order) order = strcmp(first->frames[at].binary, second->frames[at].binary);
  }
  return order;
}

static void add(struct amount* sum, struct amount more) {
  *sum = (struct amount){sum->size + more.size, sum->count + more.count};
}

static struct amount held_at_peak(const struct total* total) {
  return total->peak_number == peak_number ? total->peak : total->held;
}

static struct total* total_of(const struct perflet_stack* stack) {
  if (stack->id >= total_count) {
    const unsigned count = 2 * stack->id + 1;
    struct total* more = realloc(totals, count * sizeof *totals);
    if (!more) abort();
    totals = more;
    memset(totals + total_count, 0, (count - total_count) * sizeof *totals);
    total_count = count;
  }
  totals[stack->id].stack = *stack;
  return &totals[stack->id];
}

// `sign` is 1 or -1.
static void account(const struct block* block, s64 sign) {
  struct total* total = total_of(block->stack);
  total->peak = held_at_peak(total);
  total->peak_number = peak_number;

  const struct amount change = {sign * block->size, sign};
  add(&total->held, change);
  add(&held, change);
  if (held.size > peak.size) {
    peak = held;
    ++peak_number;
  }
}

// Returns the block, which the caller frees, or NULL.
static struct block* take(void** tree, u64 pid, u64 address) {
  const struct block key = {pid, address};
  struct block** found = (struct block**)tfind(&key, tree, by_address);
  struct block* block = found ? *found : NULL;
  if (!block) return NULL;
  tdelete(&key, tree, by_address);
  if (tree == &blocks) account(block, -1);
  return block;
}

// realloc may call malloc, and then the same block comes twice.
static void put(void** tree, struct block block) {
  free(take(tree, block.pid, block.address));
  struct block* copy = malloc(sizeof block);
  if (!copy) abort();
  *copy = block;
  if (!tsearch(copy, tree, by_address)) abort();
  if (tree == &blocks) account(copy, 1);
}

SEC("perfhook:sample")
void follow(void* ctx, const struct perflet_sample* sample) {
  const char* group = "perf_bpf_probe:";
  if (strncmp(sample->event, group, strlen(group)) != 0) return;
  const char* name = sample->event + strlen(group);
  const struct call* call = sample->data;
  struct block* old = NULL;

  if (strcmp(name, "allocated") == 0 || strncmp(name, "aligned", strlen("aligned")) == 0) {
    put(&blocks, (struct block){sample->pid, call->block, call->size, sample->stack});
  } else if (strcmp(name, "stored") == 0) {
    struct store store = {call->block, call->duration};
    u64 block;
    if (jit_helper__map_lookup_elem(ctx, &stored_blocks, &store, &block) != 0) return;
    jit_helper__map_delete_elem(ctx, &stored_blocks, &store);
    put(&blocks, (struct block){sample->pid, block, call->size, sample->stack});
  } else if (strcmp(name, "cleared") == 0) {
    put(&blocks, (struct block){sample->pid, call->block, call->size * call->count, sample->stack});
  } else if (strcmp(name, "freed") == 0) {
    old = take(&blocks, sample->pid, call->block);
  } else if (strcmp(name, "resizing") == 0) {
    old = take(&blocks, sample->pid, call->block);
    if (old) put(&in_realloc, (struct block){sample->tid, 0, old->size, old->stack});
  } else if (strcmp(name, "resized") == 0) {
    // If it has failed, the old block is still there.
    old = take(&in_realloc, sample->tid, 0);
    if (call->block) {
      put(&blocks, (struct block){sample->pid, call->block, call->size, sample->stack});
    } else if (old && call->size) {
      put(&blocks, (struct block){sample->pid, call->old, old->size, old->stack});
    }
  } else {
    return;
  }
  free(old);
  ++received;
}

// malloc has several returns, so stacks are the same here if they are from its caller on.
static void merge_by_callers(void) {
  for (unsigned i = 0; i < total_count; ++i) {
    struct perflet_stack* stack = &totals[i].stack;
    for (bool is_inlined = true; is_inlined && stack->frame_count > 0; --stack->frame_count) {
      is_inlined = (stack->frames++)->is_inlined;
    }
  }
  qsort(totals, total_count, sizeof *totals, by_frames);
  for (unsigned i = 1; i < total_count; ++i) {
    if (by_frames(&totals[i - 1], &totals[i]) != 0) continue;
    add(&totals[i].held, totals[i - 1].held);
    totals[i - 1] = (struct total){};
  }
}

// Names come from the traced program, and must not be able to steer the terminal.
static void print_text(const char* text) {
  for (; *text; ++text) putchar(*text >= ' ' && *text <= '~' ? *text : '?');
}

static void print_frame(const struct perflet_frame* frame) {
  printf("    ");
  print_text(*frame->function ? frame->function : "[unknown]");
  printf("  ");
  print_text(frame->line ? frame->file : frame->binary);
  if (frame->line) {
    printf(":%u\n", frame->line);
  } else {
    printf("+%#llx\n", frame->offset);
  }
}

static void print_total(const struct total* total) {
  const struct perflet_stack* stack = &total->stack;
  printf("%llu bytes in %llu blocks\n", total->held.size, total->held.count);
  for (unsigned at = 0; at < stack->frame_count; ++at) print_frame(&stack->frames[at]);
  if (stack->is_cut) puts("    [truncated]");
  if (stack->id == 0) puts("    record with -g to see stacks");
  puts("");
}

SEC("perfhook:record_end")
int report(void* ctx) {
  for (unsigned i = 0; at_peak && i < total_count; ++i) totals[i].held = held_at_peak(&totals[i]);
  merge_by_callers();
  qsort(totals, total_count, sizeof *totals, by_size);
  for (unsigned i = 0; i < total_count && i < most_stacks && totals[i].held.count > 0; ++i) {
    print_total(&totals[i]);
  }
  printf("held at the peak: %llu bytes in %llu blocks%s\n", peak.size, peak.count,
         at_peak ? ", listed above" : ", which --set at_peak=1 lists");
  printf("never freed: %llu bytes in %llu blocks\n", held.size, held.count);

  if (received == sent) return 0;
  printf("this is wrong: %llu of %llu calls were lost; record with a larger -m\n", sent - received,
         sent);
  return 1;
}
