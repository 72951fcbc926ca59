// Prints the function of each sample. After the first it copies ./next over ./app, once that has
// ended.
#include <perflet.h>
#include <stdio.h>
#include <stdlib.h>

static bool has_copied;

SEC("perfhook:sample")
int print(void* ctx, const struct perflet_sample* sample) {
  const struct perflet_frame* frame = sample->stack->frames;
  while (frame->is_in_kernel || frame->is_inlined) ++frame;
  puts(frame->function);
  if (has_copied) return 0;

  has_copied = true;
  // NOLINTNEXTLINE(bugprone-command-processor): the shell waits until the file can be written.
  return system("until cp next app 2>/dev/null; do sleep 0.01; done");
}
