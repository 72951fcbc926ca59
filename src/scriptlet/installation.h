#pragma once

#include <deque>
#include <future>
#include <optional>

#include "kernel/perf_event.h"
#include "kernel/tracefs.h"
#include "scriptlet/compile.h"
#include "scriptlet/record_shape.h"
#include "scriptlet/runtime.h"
#include "scriptlet/scriptlet.h"

namespace perflet::scriptlet {

// One program on one tracepoint.
struct Site {
  const Scriptlet* scriptlet;
  const Program* program;
  kernel::Tracepoint tracepoint;
  RecordShape shape;
};

// All the scriptlets of a recording. Its steps are add, attach, and then the runtime's.
class Installation {
 public:
  explicit Installation(Scope scope) : scope_(std::move(scope)) {}

  // Compiles `path` if it is C, and appends its sites.
  const Scriptlet& add(const std::string& path, u64 period, const CompileOptions& options,
                       const kernel::Tracefs& tracefs);

  // Gives a global its first value, in every scriptlet that has one of that name.
  void set_global(const std::string& name, const std::string& value);

  void pin(const std::string& folder) const;

  // Has the kernel verify every program, and attaches it. None runs until the runtime is started.
  void attach();

  std::span<const Site> sites() const { return sites_; }
  Runtime& runtime() { return *runtime_; }

  // An id that no other event has, for the site's samples to carry.
  u64 id_of(size_t site) const { return site_ids_[site]; }

  // Warns of the runs of each program that the kernel has skipped or cut short.
  void report_mishaps() const;

  // Those that are slow to close.
  std::vector<int> descriptors() const;

 private:
  void attach(const Site& site, u32 index);
  void attach_pager(const Site& site);
  const kernel::PerfEvent& open_anchor(const kernel::Tracepoint& tracepoint);
  bool link_to(const kernel::PerfEvent& anchor, const Fd& program, u64 cookie);

  Scope scope_;
  std::future<Runtime> loading_runtime_;
  std::deque<Scriptlet> scriptlets_;
  std::vector<Site> sites_;
  std::optional<Runtime> runtime_;
  std::vector<kernel::PerfEvent> anchors_;
  std::vector<Fd> links_;
  std::vector<u64> site_ids_;
};

}  // namespace perflet::scriptlet
