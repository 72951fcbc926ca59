#pragma once

#include <deque>
#include <memory>
#include <set>
#include <unordered_map>

#include "perfdata/record_writer.h"

namespace perflet::inject {

// Holds back the records that describe each process, until a sample shows that they are needed.
class TaskHistories {
 public:
  explicit TaskHistories(perfdata::RecordWriter& out) : out_(out) {}

  // Whether records of this kind describe one process of the host.
  static bool takes(const perfdata::Record& record);

  // In time order. `bytes` is what to write for the entry.
  void add(const perfdata::Entry& entry, Bytes bytes);

  // Writes what is held of the process and of those that it inherited from. Its later records
  // are written as they come.
  void need(s32 pid);

 private:
  struct History {
    Buffer held;
    std::shared_ptr<History> parent;
    std::set<s32> threads;
    bool is_needed = false;

    History() = default;
    History(const History&) = delete;
    History& operator=(const History&) = delete;
    ~History();
  };

  struct Exit {
    u64 time;
    s32 pid;
  };

  const std::shared_ptr<History>& history_of(s32 pid);
  void write(History& history);
  void forget_exited(u64 time);

  perfdata::RecordWriter& out_;
  std::unordered_map<s32, std::shared_ptr<History>> histories_;
  std::deque<Exit> exits_;
};

}  // namespace perflet::inject
