#include "record/target.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "kernel/cpus.h"
#include "kernel/perf_event.h"
#include "kernel/processes.h"

namespace perflet::record {
namespace {

std::vector<int> chosen_cpus(const Options& options) {
  std::vector<int> online = kernel::online_cpus();
  for (const int cpu : options.cpus) {
    if (!std::ranges::binary_search(online, cpu)) throw Error("CPU {} is not online", cpu);
  }
  return options.cpus.empty() ? online : options.cpus;
}

std::vector<pid_t> existing(std::span<const pid_t> ids, Target::Kind kind) {
  const bool processes = kind == Target::Kind::processes;
  std::set<pid_t> found;
  for (const pid_t id : ids) {
    const auto thread = kernel::find_thread(id);
    if (!thread) throw Error("there is no {} {}", processes ? "process" : "thread", id);
    found.insert(processes ? thread->pid : thread->tid);
  }
  return {std::from_range, found};
}

// perflet would only record its own recording.
std::vector<pid_t> processes_of(uid_t uid) {
  std::vector<pid_t> pids = kernel::processes_of_user(uid);
  std::erase(pids, getpid());
  return pids;
}

}  // namespace

Target Target::from(const Options& options, std::optional<pid_t> command) {
  Target target{.cpus = chosen_cpus(options), .inherit = options.inherit};
  if (!options.pids.empty()) {
    target.kind = Kind::processes;
    target.ids = existing(options.pids, target.kind);
  } else if (!options.tids.empty()) {
    target.kind = Kind::threads;
    target.ids = existing(options.tids, target.kind);
    target.inherit = false;
  } else if (options.uid) {
    target.kind = Kind::processes;
    target.uid = options.uid;
    target.ids = processes_of(*options.uid);
    if (target.ids.empty()) throw Error("user {} has no process", *options.uid);
  } else if (command && !options.all_cpus && options.cpus.empty()) {
    target.kind = Kind::command;
    target.ids = {*command};
  }
  return target;
}

std::vector<pid_t> Target::processes() const {
  if (kind == Kind::system) return kernel::all_processes();
  if (uid) return processes_of(*uid);
  if (kind != Kind::threads) return ids;

  std::set<pid_t> pids;
  for (const pid_t tid : ids) {
    if (const auto thread = kernel::find_thread(tid)) pids.insert(thread->pid);
  }
  return {std::from_range, pids};
}

std::vector<pid_t> Target::threads() const {
  if (kind == Kind::system) return {kernel::Place::any};
  if (kind != Kind::processes) return ids;

  std::vector<pid_t> threads;
  for (const pid_t pid : processes()) {
    threads.append_range(kernel::threads_of(pid));
  }
  std::ranges::sort(threads);
  return threads;
}

scriptlet::Scope Target::scope() const {
  scriptlet::Scope scope{.ids = ids, .follow_children = inherit};
  if (kind == Kind::command) scope.kind = PERFLET_SEED_COMMAND;
  if (kind == Kind::threads) scope.kind = PERFLET_SEED_THREAD;
  return scope;
}

}  // namespace perflet::record
