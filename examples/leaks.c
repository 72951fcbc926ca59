// Lists the memory that was allocated and never freed, by the stack that allocated it.
//
//   perflet record -g -e leaks.c -o /dev/null -- ./program
//
// It sees libc's malloc, calloc, realloc, aligned_alloc and free, and so also C++'s new and delete.
// It does not see posix_memalign, which hands out its block through a pointer.
#include <perflet.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const volatile unsigned most_stacks = 20;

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

SEC("exec=libc;inlines=no;aligned=aligned_alloc%call block=$retval:x64 size=$arg2:u64")
int aligned_block(struct pt_regs* ctx, int err, long block) {
  return block && send();
}

SEC("exec=libc;inlines=no;cleared=calloc%call block=$retval:x64 size=$arg1:u64 count=$arg2:u64")
int cleared(struct pt_regs* ctx, int err, long block) {
  return block && send();
}

SEC("exec=libc;inlines=no;resized=realloc%call block=$retval:x64 size=$arg2:u64 old=$arg1:x64")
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
};

struct block {
  u64 pid, address;
  u64 size;
  const struct perflet_stack* stack;
};

struct total {
  u64 size, count;
  struct perflet_stack stack;
};

// Trees of <search.h>. A block is in the second while realloc has it, under the id of the thread.
static void *blocks, *in_realloc;

// By the ids of stacks.
static struct total* totals;
static unsigned total_count;

static int by_address(const void* a, const void* b) {
  return memcmp(a, b, 2 * sizeof(u64));
}

static int compare(u64 a, u64 b) {
  return (a > b) - (a < b);
}

static int by_size(const void* a, const void* b) {
  const struct total *first = a, *second = b;
  const int order = compare(second->size, first->size);
  return order ? order : compare(second->count, first->count);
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

// Returns the block, which the caller frees, or NULL.
static struct block* take(void** tree, u64 pid, u64 address) {
  const struct block key = {pid, address};
  struct block** found = (struct block**)tfind(&key, tree, by_address);
  struct block* block = found ? *found : NULL;
  if (block) tdelete(&key, tree, by_address);
  return block;
}

// realloc may call malloc, and then the same block comes twice.
static void put(void** tree, struct block block) {
  free(take(tree, block.pid, block.address));
  struct block* copy = malloc(sizeof block);
  if (!copy) abort();
  *copy = block;
  if (!tsearch(copy, tree, by_address)) abort();
  if (block.stack->id >= total_count) total_count = block.stack->id + 1;
}

SEC("perfhook:sample")
void follow(void* ctx, const struct perflet_sample* sample) {
  const char* group = "perf_bpf_probe:";
  if (strncmp(sample->event, group, strlen(group)) != 0) return;
  const char* name = sample->event + strlen(group);
  const struct call* call = sample->data;
  struct block* old = NULL;

  if (strcmp(name, "allocated") == 0 || strcmp(name, "aligned") == 0) {
    put(&blocks, (struct block){sample->pid, call->block, call->size, sample->stack});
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

static void add_to_totals(const void* node, VISIT visit, int depth) {
  if (visit != postorder && visit != leaf) return;
  const struct block* block = *(struct block* const*)node;
  struct total* total = &totals[block->stack->id];
  *total = (struct total){total->size + block->size, total->count + 1, *block->stack};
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
    totals[i].size += totals[i - 1].size;
    totals[i].count += totals[i - 1].count;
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
  printf("%llu bytes in %llu blocks\n", total->size, total->count);
  for (unsigned at = 0; at < stack->frame_count; ++at) print_frame(&stack->frames[at]);
  if (stack->is_cut) puts("    [truncated]");
  if (stack->id == 0) puts("    record with -g to see stacks");
  puts("");
}

SEC("perfhook:record_end")
int report(void* ctx) {
  totals = calloc(total_count + 1, sizeof *totals);
  if (!totals) abort();
  twalk(blocks, add_to_totals);
  merge_by_callers();
  qsort(totals, total_count, sizeof *totals, by_size);

  struct total all = {};
  for (unsigned i = 0; i < total_count && totals[i].count > 0; ++i) {
    if (i < most_stacks) print_total(&totals[i]);
    all.size += totals[i].size;
    all.count += totals[i].count;
  }
  printf("never freed: %llu bytes in %llu blocks\n", all.size, all.count);

  if (received == sent) return 0;
  printf("this is wrong: %llu of %llu calls were lost; record with a larger -m\n", sent - received,
         sent);
  return 1;
}
