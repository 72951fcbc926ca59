#pragma once

#include <deque>
#include <future>
#include <optional>

#include "kernel/event_syntax.h"
#include "kernel/tracefs.h"
#include "probe/resolve.h"
#include "scriptlet/compile.h"
#include "scriptlet/probe_report.h"
#include "scriptlet/record_shape.h"
#include "scriptlet/runtime.h"
#include "scriptlet/scriptlet.h"

namespace perflet::scriptlet {

// One program on one tracepoint, or on one probe.
struct Site {
  const Scriptlet* scriptlet;
  const Program* program;
  kernel::Tracepoint tracepoint;
  RecordShape shape;
  ProbeEvents* probe = nullptr;
};

// All the scriptlets of a recording. Its steps are add, attach, and then the runtime's.
class Installation {
 public:
  Installation(Scope scope, CompileOptions compiler, probe::Surroundings surroundings)
      : scope_(std::move(scope)),
        compiler_(std::move(compiler)),
        surroundings_(std::move(surroundings)) {}

  // Appends the sites of a scriptlet, which is compiled if it is C, or of a probe and its filter.
  // Programs on sampling events have no site: whoever opens those events attaches them.
  const Scriptlet& add(const kernel::EventRequest& request, u64 period,
                       const kernel::Tracefs& tracefs);

  // `add` does this too.
  void start_loading_runtime();

  // Gives a global its first value, in every scriptlet that has one of that name.
  void set_global(const std::string& name, const std::string& value);

  void pin(const std::string& folder) const;

  // Has the kernel verify every program, and attaches it. None runs until the runtime is started.
  void attach();

  const std::deque<Scriptlet>& scriptlets() const { return scriptlets_; }
  std::span<const Site> sites() const { return sites_; }
  Runtime& runtime() { return *runtime_; }

  // An id that no other event has, for the site's samples to carry.
  u64 id_of(size_t site) const { return site_ids_[site]; }

  // The tracepoints that must be open on a process for probes to trap it.
  std::vector<u32> types_to_arm() const;

  // Tells of the probes' hits, and of the runs that the kernel has skipped or cut short.
  // `durations` has an item for each site.
  void report(std::span<const Durations> durations) const;

  // Those that are slow to close, and what is to be removed once they are closed, or null.
  std::vector<int> descriptors();
  const kernel::ProbeDefinitions* definitions() const {
    return definitions_ ? &*definitions_ : nullptr;
  }

 private:
  Scriptlet& add_file(const std::string& path, u64 period, const kernel::Tracefs& tracefs);
  Scriptlet& add_one_liner(const kernel::EventRequest& request, u64 period,
                           const kernel::Tracefs& tracefs);
  ProbeEvents& define(const probe::Spec& spec, const kernel::Tracefs& tracefs);
  void add_site(const Scriptlet& scriptlet, Program& program, ProbeEvents& probe, u64 period);
  void attach(const Site& site, u32 index);
  void attach_pager(const Site& site);
  Anchor& open_anchor(const kernel::Tracepoint& tracepoint);

  Scope scope_;
  CompileOptions compiler_;
  probe::Surroundings surroundings_;
  std::future<Runtime> loading_runtime_;
  std::optional<kernel::ProbeDefinitions> definitions_;
  std::deque<ProbeEvents> probes_;
  std::deque<Scriptlet> scriptlets_;
  std::vector<Site> sites_;
  std::optional<Runtime> runtime_;
  std::vector<Anchor> anchors_;
  std::vector<u64> site_ids_;
};

}  // namespace perflet::scriptlet
