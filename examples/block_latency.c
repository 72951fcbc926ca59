// Charts how long block requests take from submission to completion, queueing included.
//
//   perflet record -e block_latency.c -- dd if=big of=/dev/null bs=64k iflag=direct
//   perflet record -e block_latency.c -p PID
//
// A request belongs to the task that submits it, though a kernel thread may send it to the device
// and an interrupt ends it. Buffered writes are mostly submitted by the kernel's own threads.
#include <vmlinux.h>

#include <perflet.h>

enum direction { READ, WRITE, OTHER };

PERFLET_KEYED_TIMER(in_flight);
PERFLET_TIME_HISTOGRAM(latency, enum direction direction);

// A request is known by its device and first sector. The factor keeps devices far apart.
static u64 request_at(u64 device, u64 sector) {
  return device * 0x9e3779b97f4a7c15 + sector;
}

SEC("scope=all;block:block_getrq")
int submitted(struct trace_event_raw_block_bio* event) {
  if (event->nr_sector == 0) return 0;  // A bare flush has no sector to be known by.

  const u64 request = request_at(event->dev, event->sector);
  if (perflet_recorded(bpf_get_current_pid_tgid())) {
    perflet_start_for(in_flight, request);
  } else {
    perflet_stop_for(in_flight, request);  // It must not inherit a timer whose end was missed.
  }
  return 0;
}

// A request that grows at its front has a new first sector, and is timed from then.
SEC("scope=all;block:block_bio_frontmerge")
int grown(struct trace_event_raw_block_bio* event) {
  const u64 request = request_at(event->dev, event->sector);
  if (perflet_stop_for(in_flight, request + event->nr_sector)) {
    perflet_start_for(in_flight, request);
  }
  return 0;
}

// One that is appended to another never completes by itself.
SEC("scope=all;block:block_rq_merge")
int absorbed(struct trace_event_raw_block_rq* event) {
  perflet_stop_for(in_flight, request_at(event->dev, event->sector));
  return 0;
}

SEC("scope=all;block:block_rq_complete")
int completed(struct trace_event_raw_block_rq_completion* event) {
  if (event->nr_sector == 0) return 0;
  const u64 elapsed = perflet_stop_for(in_flight, request_at(event->dev, event->sector));
  if (elapsed == 0) return 0;

  // The operation's letter comes first, or after the F of a preceding flush.
  char letters[2];
  bpf_probe_read_kernel(letters, sizeof letters, event->rwbs);
  const int letter = (u8)(letters[0] == 'F' ? letters[1] : letters[0]);
  perflet_observe(latency, elapsed, letter == 'R' ? READ : letter == 'W' ? WRITE : OTHER);
  return 0;
}
