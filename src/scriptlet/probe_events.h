#pragma once

#include <future>
#include <string>
#include <vector>

#include "kernel/probe_definitions.h"
#include "scriptlet/anchor.h"
#include "scriptlet/fetcher.h"

namespace perflet::scriptlet {

// All that one probe has in the kernel: its definitions, their fetchers, and those programs' maps.
class ProbeEvents {
 public:
  // Defines the events, and starts to open them. `name` is the one that samples will have.
  ProbeEvents(probe::Probe probe, const std::string& name, kernel::ProbeDefinitions& definitions);
  ProbeEvents(const ProbeEvents&) = delete;
  ProbeEvents& operator=(const ProbeEvents&) = delete;

  const probe::Probe& probe() const { return probe_; }
  const ProbeRecord& record() const { return record_; }
  const kernel::Tracepoint& tracepoint() const { return tracepoint_; }

  // Attaches the fetchers, and after each, `gated`. Returns an id that no other event has.
  u64 attach(int gated, u64 cookie, const Linkage& linkage);

  // A uprobe traps only the processes that have one of these tracepoints open.
  std::vector<u32> types_to_arm() const;

  ProbeCounts counts() const;
  u64 missed_by_kernel() const;

  void add_descriptors_to(std::vector<int>& all);

 private:
  struct Event {
    SiteGroup group;
    std::string name;
    u32 type = 0;
  };

  void define(SiteGroup group, std::vector<std::string>& refused);
  void create_maps();
  Fd load_fetcher(const SiteGroup& group, const Linkage& linkage) const;

  probe::Probe probe_;
  ProbeRecord record_;
  kernel::ProbeDefinitions& definitions_;
  std::vector<Event> events_;
  kernel::Tracepoint tracepoint_;
  Fd counts_;
  Fd calls_;

  // Two for each event.
  std::future<std::vector<Anchor>> opening_;
  std::vector<Anchor> anchors_;
};

}  // namespace perflet::scriptlet
