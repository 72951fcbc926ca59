// Prints each sample's stack as it comes, and the first one's again at the end.
#include <perflet.h>
#include <stdio.h>

static const struct perflet_stack* first;

static void print_stack(const struct perflet_stack* stack) {
  printf("stack\t%u\t%d\n", stack->id, stack->is_cut);
  for (unsigned i = 0; i < stack->frame_count; ++i) {
    const struct perflet_frame* frame = &stack->frames[i];
    printf("frame\t%llu\t%s\t%s\t%u\t%d\t%d\n", frame->address, frame->function, frame->binary,
           frame->line, frame->is_in_kernel, frame->is_inlined);
  }
}

SEC("perfhook:sample")
void print(void* ctx, const struct perflet_sample* sample) {
  if (!first) first = sample->stack;
  print_stack(sample->stack);
}

SEC("perfhook:record_end")
void print_first(void* ctx) {
  if (first) print_stack(first);
}
