#include "inject/task_histories.h"

#include <ranges>

#include "perfdata/side_band.h"
#include "stacks/machine.h"

namespace perflet::inject {
namespace {

using perfdata::RecordType;

// A process that keeps mapping and unmapping is not held without end.
constexpr size_t longest_history = size_t{4} << 20;

}  // namespace

// Not by recursion: a daemon that restarts itself by forking can have any number of ancestors.
TaskHistories::History::~History() {
  while (parent && parent.use_count() == 1) parent = std::exchange(parent->parent, nullptr);
}

bool TaskHistories::takes(const perfdata::Record& record) {
  switch (record.type()) {
    case RecordType::mmap:
    case RecordType::mmap2:
      return record.cpu_mode() == PERF_RECORD_MISC_USER;
    case RecordType::comm:
    case RecordType::fork:
    case RecordType::exit:
    case RecordType::namespaces:
      return record.cpu_mode() < PERF_RECORD_MISC_GUEST_KERNEL;
    default:
      return false;
  }
}

void TaskHistories::add(const perfdata::Entry& entry, Bytes bytes) {
  const perfdata::Record& record = entry.record;
  const auto pid = record.body().read<s32>();
  forget_exited(entry.time);

  if (record.type() == RecordType::fork) {
    const auto fork = perfdata::Fork::decode(record);
    if (fork.tid == pid && fork.parent_pid != pid && !fork.is_synthesized) {
      histories_.erase(pid);
      const std::shared_ptr<History> parent = history_of(fork.parent_pid);
      history_of(pid)->parent = parent;
    }
    history_of(pid)->threads.insert(fork.tid);
  }

  History& history = *history_of(pid);
  if (record.type() == RecordType::comm) history.threads.insert(perfdata::Comm::decode(record).tid);
  // An EXIT is laid out as a FORK.
  if (record.type() == RecordType::exit &&
      history.threads.erase(perfdata::Fork::decode(record).tid) > 0 && history.threads.empty()) {
    exits_.push_back({entry.time, pid});
  }

  history.held.append_range(bytes);
  if (history.is_needed || history.held.size() > longest_history) write(history);
}

void TaskHistories::need(s32 pid) {
  History& history = *history_of(pid);
  if (!std::exchange(history.is_needed, true)) write(history);
}

const std::shared_ptr<TaskHistories::History>& TaskHistories::history_of(s32 pid) {
  std::shared_ptr<History>& history = histories_[pid];
  if (!history) {
    history = std::make_shared<History>();
    history->threads.insert(pid);
  }
  return history;
}

void TaskHistories::write(History& history) {
  std::vector<History*> line{&history};
  while (line.back()->parent) line.push_back(line.back()->parent.get());

  for (History* member : line | std::views::reverse) {
    out_.add_copy(std::exchange(member->held, {}));
    member->parent = nullptr;
  }
}

void TaskHistories::forget_exited(u64 time) {
  for (; !exits_.empty() && exits_.front().time + stacks::time_to_exit < time; exits_.pop_front()) {
    const auto found = histories_.find(exits_.front().pid);
    if (found != histories_.end() && found->second->threads.empty()) histories_.erase(found);
  }
}

}  // namespace perflet::inject
