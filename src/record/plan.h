#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernel/event_encoding.h"
#include "kernel/tracefs.h"
#include "record/options.h"
#include "record/planned_event.h"
#include "record/target.h"
#include "scriptlet/installation.h"

namespace perflet::record {

// The two events from which the lengths of waits are worked out; see waits.h.
struct WaitEvents {
  // Indices of the plan's events.
  u32 departures = 0;
  u32 wakeups = 0;

  // Where the records of the first have the kernel's id of the thread.
  u32 departing_thread_at = 0;

  // The event that samples all of the threads' CPU time, if one does.
  std::optional<u32> clock;
};

// What is to be put into a scriptlet's map once it exists.
struct MapSetting {
  const scriptlet::Scriptlet* scriptlet;
  kernel::MapTerm term;
  size_t event = 0;  // If the term names one.
};

// What the `-e` options come to on this machine.
class Plan {
 public:
  // Compiles the scriptlets, and adds them to `scriptlets`.
  Plan(const Options& options, const Target& target, scriptlet::Installation& scriptlets);

  std::span<const PlannedEvent> events() const { return events_; }

  std::span<const MapSetting> map_settings() const { return map_settings_; }

  const std::optional<WaitEvents>& waits() const { return waits_; }

  bool has_programs() const { return has_programs_; }
  bool has_tracepoints() const { return !tracepoints_.empty(); }
  bool samples_kernel() const;
  bool stores_stack_copies() const;
  const Options& options() const { return options_; }

  perfdata::TracingData tracing_data() const { return tracefs_->describe(tracepoints_); }
  int tracefs_fd() const { return tracefs_ ? tracefs_->fd() : -1; }

 private:
  using Events = std::vector<PlannedEvent>;

  const kernel::Tracefs& tracefs();
  std::span<const kernel::Pmu> pmus();
  int cgroup_fd(const std::string& name);
  std::vector<kernel::Encoding> encode(const kernel::EventRequest& request);
  Error unknown_event(const kernel::EventRequest& request);

  PlannedEvent plan(const kernel::EventRequest& request, const kernel::Encoding& encoding);
  PlannedEvent plan(const kernel::EventRequest& request, const kernel::Tracepoint& tracepoint);
  Events expand(const kernel::EventRequest& request);
  void append(Events events);

  void add(kernel::EventRequest request, scriptlet::Installation& scriptlets);
  void add_group(std::span<const kernel::EventRequest> requests);
  void add_default();
  void add_waits(scriptlet::Installation& scriptlets);
  void add_twins();
  void add_relief();
  void add_scriptlet(const kernel::EventRequest& request, scriptlet::Installation& scriptlets);
  void add_sampled(const kernel::EventRequest& request, const scriptlet::Program& program);
  void add_map_settings(const kernel::EventRequest& request, const scriptlet::Scriptlet& scriptlet);
  size_t find_output(const std::string& name) const;
  void check_frequency() const;
  void check_counters() const;
  void log_events() const;

  const Options& options_;
  const Target& target_;
  u64 highest_frequency_;
  std::optional<kernel::Tracefs> tracefs_;
  std::optional<std::vector<kernel::Pmu>> pmus_;
  std::map<std::string, Fd> cgroups_;
  std::vector<kernel::Tracepoint> tracepoints_;
  std::vector<PlannedEvent> events_;
  std::vector<MapSetting> map_settings_;
  std::optional<WaitEvents> waits_;
  bool has_programs_ = false;
};

}  // namespace perflet::record
