#pragma once

#include <sys/types.h>

#include <span>
#include <vector>

#include "base/mapping.h"
#include "scriptlet/code.h"
#include "scriptlet/libbpf.h"
#include "scriptlet/runtime_layout.h"

namespace perflet::scriptlet {

// The tasks that scriptlets run for.
struct Scope {
  // As perflet's PID namespace numbers them. None means every task.
  std::vector<pid_t> ids;
  perflet_seed kind = PERFLET_SEED_PROCESS;
  bool follow_children = true;
};

// The user-space side of runtime.bpf.c.
class Runtime {
 public:
  // Takes some 10 ms, most of them to read the kernel's types.
  explicit Runtime(Scope scope);

  Linkage linkage() const;

  // `index` is the cookie with which the site's program is attached.
  void set_site(u32 index, const perflet_site& site);

  // These keep the set of recorded threads. The kernel calls a tracepoint's users in the order of
  // their arrival, so scriptlets that are attached between the two see a thread's first event and
  // its last.
  void follow_starts();
  void follow_exits();

  // For a recording with probes in programs.
  void forget_hits_at_exit() { attach("forget_hit"); }

  // `event` is the bpf-output event that takes the samples kept on `cpu`. A shallow one takes
  // those that the other has no room for.
  void set_output(int cpu, int event) { update("outputs", cpu, &event); }
  void set_shallow_output(int cpu, int event) { update("shallow_outputs", cpu, &event); }

  // Each wake-up of a recorded thread then sends the kernel's id of it to the event of its CPU.
  void follow_wakeups() { attach("on_wakeup"); }
  void set_wakeup_output(int cpu, int event) { update("wakeups", cpu, &event); }

  // /proc has only two of their registers, which are too few to unwind a frame pointer with.
  std::vector<perflet_sleeper> sleepers() const;

  void start(std::span<const int> cpus);
  void stop();

  // The samples that were kept at a site but found no room.
  u64 lost(u32 index) const;

  std::span<const Fd> links() const { return links_; }

 private:
  int map_fd(const char* name) const;
  int program_fd(const char* name) const;
  void update(const char* map, u32 key, const void* value) const;
  perflet_scope& shared() const;
  void attach(const char* program);
  void seed();
  std::string walk_tasks(const char* program) const;

  Scope scope_;
  BpfObject object_;
  Mapping shared_;
  std::vector<Fd> links_;
};

// The compiled scriptlet that keeps every hit of a probe.
std::string_view keep_all_object();

}  // namespace perflet::scriptlet
