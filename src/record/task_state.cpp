#include "record/task_state.h"

#include <algorithm>
#include <ranges>

#include "stacks/machine.h"

namespace perflet::record {
namespace {

using namespace perfdata;

Buffer copy_of(const Record& record) {
  return {record.bytes().begin(), record.bytes().end()};
}

void append(Buffer& buffer, Bytes bytes) {
  buffer.append_range(bytes);
}

}  // namespace

bool TaskState::takes(RecordType type) {
  using enum RecordType;
  return std::ranges::contains(std::array{mmap, mmap2, comm, fork, exit, namespaces, ksymbol,
                                          cgroup, id_index, thread_map, cpu_map},
                               type);
}

void TaskState::apply(const Record& record, u64 time) {
  forget_exited(time);
  switch (record.type()) {
    case RecordType::fork:
      return fork(Fork::decode(record));
    case RecordType::comm:
      return name(Comm::decode(record));
    case RecordType::exit: {
      const Fork task = Fork::decode(record);
      processes_[task.pid].threads[task.tid].has_exited = true;
      return exits_.push_back({time, task.pid, task.tid});
    }
    case RecordType::namespaces: {
      const SampleId task = *task_in(record);
      processes_[task.pid].threads[task.tid].namespaces = copy_of(record);
      return;
    }
    case RecordType::ksymbol: {
      const Ksymbol symbol = Ksymbol::decode(record);
      kernel_functions_[symbol.address] = copy_of(record);
      if ((symbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0) {
        kernel_functions_.erase(symbol.address);
      }
      return;
    }
    case RecordType::cgroup:
      cgroups_[record.body().read<u64>()] = copy_of(record);
      return;
    case RecordType::mmap2:
      return map(record);
    default:
      return append(fixed_, record.bytes());
  }
}

void TaskState::fork(const Fork& fork) {
  Thread child;
  Process fresh{.parent = fork.parent_pid};
  const bool is_process = fork.pid == fork.tid;
  if (const auto parent = processes_.find(fork.parent_pid);
      parent != processes_.end() && !fork.is_synthesized) {
    const auto creator = parent->second.threads.find(fork.parent_tid);
    if (creator != parent->second.threads.end()) child.name = creator->second.name;
    if (is_process) fresh.mappings = parent->second.mappings;
  }
  if (is_process) processes_[fork.pid] = std::move(fresh);
  processes_[fork.pid].threads[fork.tid] = std::move(child);
}

void TaskState::name(const Comm& comm) {
  Process& process = processes_[comm.pid];
  if (comm.is_exec) process = {.parent = process.parent};
  process.threads[comm.tid].name = comm.name;
}

void TaskState::map(const Record& record) {
  const Mmap added = Mmap::decode(record);
  const u64 end = added.start + added.length;
  auto& mappings = processes_[added.pid].mappings;
  for (auto next = mappings.lower_bound(added.start);
       next != mappings.end() && next->first < end;) {
    next = next->second.end <= end ? mappings.erase(next) : std::next(next);
  }
  mappings.emplace(added.start,
                   Mapping{end, ++mapping_count_, std::make_shared<Buffer>(copy_of(record))});
}

void TaskState::forget_exited(u64 time) {
  for (; !exits_.empty() && exits_.front().time + stacks::time_to_exit < time; exits_.pop_front()) {
    const auto process = processes_.find(exits_.front().pid);
    if (process == processes_.end()) continue;

    auto& threads = process->second.threads;
    const auto thread = threads.find(exits_.front().tid);
    if (thread != threads.end() && thread->second.has_exited) threads.erase(thread);
    if (threads.empty()) processes_.erase(process);
  }
}

Buffer TaskState::records(const perf_event_attr& attribute) const {
  const size_t trailer_size = SampleLayout(attribute).trailer_size();
  RecordBuffer made(attribute);
  const auto add_timeless = [&](const Buffer& record) {
    if (!record.empty()) made.add(Record(record.data()), trailer_size, {});
  };
  for (const Buffer& record : std::views::values(kernel_functions_)) add_timeless(record);
  for (const Buffer& record : std::views::values(cgroups_)) add_timeless(record);
  for (const auto& [pid, process] : processes_) {
    describe(pid, process, made);
    for (const Thread& thread : std::views::values(process.threads)) {
      add_timeless(thread.namespaces);
    }
  }
  made.add(FinishedInit{});

  Buffer all = fixed_;
  append(all, made.bytes());
  return all;
}

void TaskState::describe(s32 pid, const Process& process, RecordBuffer& out) {
  // The first thread comes first, whatever its number, and also if it has gone.
  const auto add_fork = [&](s32 tid, s32 creator) {
    out.add(Fork{.pid = pid,
                 .parent_pid = creator,
                 .tid = tid,
                 .parent_tid = creator,
                 .is_synthesized = true});
  };
  add_fork(pid, process.parent);
  for (const auto& [tid, thread] : process.threads) {
    if (tid != pid) add_fork(tid, pid);
    if (!thread.name.empty()) out.add(Comm{.pid = pid, .tid = tid, .name = thread.name});
  }

  std::map<u64, const Buffer*> in_order;
  for (const Mapping& mapping : std::views::values(process.mappings)) {
    in_order[mapping.number] = mapping.record.get();
  }
  for (const Buffer* record : std::views::values(in_order)) {
    Mmap2 mapping = Mmap2::decode(Record(record->data()));
    mapping.map.pid = mapping.map.tid = pid;
    out.add(mapping);
  }
}

}  // namespace perflet::record
