#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/fd.h"
#include "base/integers.h"

namespace perflet::kernel {

// What an event watches: a thread, a CPU, or a thread while it is on a CPU.
struct Place {
  static constexpr int any = -1;
  static constexpr pid_t this_thread = 0;

  pid_t tid = any;
  int cpu = any;

  // In place of a thread: the descriptor of a cgroup's folder.
  int cgroup = -1;
};

// An open event of perf_event_open(2).
class PerfEvent {
 public:
  // On failure, `errno` says why and `open_failure` explains it.
  static std::optional<PerfEvent> open(const perf_event_attr& attribute, Place place,
                                       const PerfEvent* leader = nullptr);

  // The number by which records refer to this event and to its copies in child tasks.
  u64 id() const;

  // For an attribute that `count_losses` has prepared: the records that found the ring full.
  u64 lost() const;

  void enable() const;
  void disable() const;
  void write_into_ring_of(const PerfEvent& owner) const;

  // False if the kernel does not accept the expression.
  bool set_filter(const std::string& expression) const;

  // Has a BPF program decide on each sample, here and in the copies that are inherited from now on.
  void set_program(int program) const;

  int fd() const { return fd_.get(); }

 private:
  explicit PerfEvent(Fd fd) : fd_(std::move(fd)) {}

  Fd fd_;
  mutable u64 latest_lost_ = 0;
};

// Asks the kernel to count the event's lost records, which it can since Linux 6.0.
void count_losses(perf_event_attr& attribute);
bool counts_losses(const perf_event_attr& attribute);

// Whether an inherited event's samples can read counters, which they can since Linux 6.12. Each
// thread then has its own totals.
bool can_read_inherited_counters();

// Why the event called `name` could not be opened just now, and what to do about it.
Error open_failure(std::string_view name, const perf_event_attr& attribute, Place place);

}  // namespace perflet::kernel
