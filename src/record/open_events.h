#pragma once

#include <span>
#include <vector>

#include "kernel/perf_event.h"
#include "perfdata/header.h"
#include "perfdata/side_band.h"
#include "record/plan.h"
#include "record/rings.h"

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
    const scriptlet::Program* program = nullptr;
    bool is_member = false;
    std::vector<Descriptor> descriptors;

    // Its copies of stacks are short enough for the plain ring.
    bool is_shallow = false;

    // Records that found the ring full; 0 where the kernel does not count them.
    u64 lost() const;
  };

  OpenEvents(const Plan& plan, const Target& target);

  // For the plan's event of that index. A scriptlet's has no descriptors.
  const Source& source(size_t event) const { return events_[event].source; }

  // The same event with short copies of stacks. Has no descriptors unless it is planned to.
  const Source& twin(size_t event) const { return events_[event].twin; }

  // The same for the one that takes its place under pressure.
  const Source& relief(size_t event) const { return events_[event].relief; }

  // Reports tasks and mappings. It is apart from the others so that its losses are not theirs.
  const Source& tracking() const { return tracking_; }

  // Reports each thread's leaving and getting a CPU. Has no descriptors unless waits are recorded.
  const Source& switches() const { return switches_; }

  // Takes what scriptlets keep, on each CPU. Has no descriptors if there are no scriptlets.
  const Source& output() const { return output_; }

  // Takes what that has no room for. Has no descriptors unless stacks are unwound.
  const Source& shallow_output() const { return shallow_output_; }

  std::vector<const Source*> all_sources() const;

  // Those that were online at the start.
  const std::vector<int>& cpus() const { return cpus_; }

  Rings& rings() { return *rings_; }
  perfdata::IdIndex id_index() const;

  // That is all that stays on while sampling is off.
  void enable_tracking() const;
  void set_sampling(bool is_on);
  void set_sampling(size_t event, bool is_on);

  // Returns whether any event has a relief.
  bool set_relieved(bool is_relieved);

  // A task that is being forked as an event goes on or off can miss that, and keep the old state
  // for good. This says it again, once such forks are over. Call it often.
  void repeat_changes();
  void disable() const;

  // Whether the recorded threads have all exited, and so have all that they started.
  bool has_outlived_its_tasks();

  // Those that are slow to close.
  std::vector<int> tracepoint_descriptors() const;

 private:
  // One of the plan's.
  struct Event {
    Source source;
    Source twin;
    Source relief;
    bool is_on = false;
  };

  void open_threads(const Plan& plan, const Target& target);
  void open_thread(pid_t tid, const Plan& plan);
  void open_tracking(pid_t tid, const Target& target);
  void open_outputs(const Plan& plan, const Target& target);
  void connect_rings(const Plan& plan);
  void apply_state(const Event& event) const;

  std::vector<int> cpus_;
  size_t first_of_waits_;
  size_t ended_count_ = 0;
  Source tracking_;
  Source switches_;
  Source output_;
  Source shallow_output_;
  std::vector<Event> events_;
  bool is_relieved_ = false;
  std::optional<u64> changed_at_;
  std::optional<Rings> rings_;
};

}  // namespace perflet::record
