#pragma once

#include <span>
#include <vector>

#include "kernel/perf_event.h"
#include "kernel/ring.h"
#include "perfdata/header.h"
#include "perfdata/side_band.h"
#include "record/plan.h"

namespace perflet::record {

// A plan's events, opened on each thread and CPU of the target, and the rings that they fill.
class OpenEvents {
 public:
  struct Descriptor {
    kernel::PerfEvent event;
    kernel::Place place;
    u64 id = 0;
  };

  // One event, wherever it is open.
  struct Source {
    std::string name;
    perf_event_attr attribute{};
    std::string filter;
    std::vector<Descriptor> descriptors;

    // Records that found the ring full; 0 where the kernel does not count them.
    u64 lost() const;
  };

  // `ring_pages` is what -m asked for.
  OpenEvents(const Plan& plan, const Target& target, std::optional<size_t> ring_pages);

  // For the plan's event of that index. A scriptlet's has no descriptors.
  const Source& source(size_t event) const { return sources_[event]; }

  // Reports tasks and mappings. It is apart from the others so that its losses are not theirs.
  const Source& tracking() const { return tracking_; }

  // Takes what scriptlets keep, on each CPU. Has no descriptors if there are no scriptlets.
  const Source& output() const { return output_; }

  std::vector<const Source*> all_sources() const;

  std::span<kernel::Ring> rings() { return rings_; }
  perfdata::IdIndex id_index() const;

  void enable_tracking() const;
  void enable_sampling() const;
  void disable() const;

  // Those that are slow to close.
  std::vector<int> tracepoint_descriptors() const;

 private:
  void open_threads(const Plan& plan, const Target& target);
  void open_thread(pid_t tid, const Plan& plan, const Target& target);
  void map_rings(std::optional<size_t> requested_pages);
  size_t ring_of(int cpu) const;

  std::vector<int> cpus_;
  bool copies_stacks_;
  Source tracking_;
  Source output_;
  std::vector<Source> sources_;
  std::vector<kernel::Ring> rings_;
};

}  // namespace perflet::record
