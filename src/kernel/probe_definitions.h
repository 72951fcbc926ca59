#pragma once

#include <string>
#include <vector>

#include "base/fd.h"
#include "kernel/tracefs.h"

namespace perflet::kernel {

// The kprobe and uprobe events that this process has defined in tracefs.
//
// A definition arms nothing, but outlives its process. So the events are in a group that is named
// after a random number, and their owner locks that byte of a tracefs file. A group whose byte is
// not locked is a dead process's, in whatever namespace that ran.
class ProbeDefinitions {
 public:
  enum class Kind { kprobe, uprobe };

  static constexpr std::string_view group_prefix = "perflet_";

  // Removes those of dead processes.
  explicit ProbeDefinitions(const Tracefs& tracefs);
  ProbeDefinitions(const ProbeDefinitions&) = delete;
  ProbeDefinitions& operator=(const ProbeDefinitions&) = delete;
  ~ProbeDefinitions() { remove(); }

  // Throws if the kernel was built without them.
  static void require(Kind kind, const Tracefs& tracefs);

  // A name for `add`, which no event has yet.
  std::string new_event();

  // Adds a place to an event. `type` is "p", or "r" and a count. On failure, `errno` says why.
  bool add(Kind kind, std::string_view type, const std::string& event, std::string_view place);

  // The number by which the event is opened.
  u32 id_of(const std::string& event) const;

  // The hits that the kernel has skipped.
  u64 missed_by(const std::string& event) const;

  // Those that are open anywhere stay. It needs only `fd`, and no memory, so a forked child can.
  void remove() const;

  int fd() const { return list_.get(); }

 private:
  void sweep() const;

  const Tracefs& tracefs_;
  Fd list_;
  std::string group_;
  std::vector<std::string> removals_;
};

}  // namespace perflet::kernel
