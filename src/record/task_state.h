#pragma once

#include <deque>
#include <map>
#include <memory>

#include "perfdata/entry.h"
#include "perfdata/record_buffer.h"

namespace perflet::record {

// What a recording's records have said of tasks and mappings, less all that no longer holds. A file
// that starts in the middle of the recording starts with this.
class TaskState {
 public:
  // Whether records of this type change it.
  static bool takes(perfdata::RecordType type);

  // In the order of time.
  void apply(const perfdata::Record& record, u64 time);

  // `attribute` is that of the recording's first event.
  Buffer records(const perf_event_attr& attribute) const;

 private:
  struct Mapping {
    u64 end = 0;
    u64 number = 0;
    std::shared_ptr<const Buffer> record;
  };

  struct Thread {
    std::string name;
    Buffer namespaces;
    bool has_exited = false;
  };

  struct Process {
    s32 parent = 0;
    std::map<s32, Thread> threads;

    // By their starts. One that is only partly covered by a later one stays.
    std::multimap<u64, Mapping> mappings;
  };

  struct Exit {
    u64 time;
    s32 pid;
    s32 tid;
  };

  void fork(const perfdata::Fork& fork);
  void name(const perfdata::Comm& comm);
  void map(const perfdata::Record& record);
  void forget_exited(u64 time);
  static void describe(s32 pid, const Process& process, perfdata::RecordBuffer& out);

  // The recorder's own first records, and the kernel's mappings.
  Buffer fixed_;

  // By address, and by id.
  std::map<u64, Buffer> kernel_functions_;
  std::map<u64, Buffer> cgroups_;

  std::map<s32, Process> processes_;
  std::deque<Exit> exits_;
  u64 mapping_count_ = 0;
};

}  // namespace perflet::record
