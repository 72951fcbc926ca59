#include "record/initial_state.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/log.h"
#include "kernel/cgroups.h"
#include "kernel/kernel_code.h"
#include "kernel/namespaces.h"
#include "kernel/processes.h"
#include "stacks/origin.h"

namespace perflet::record {
namespace {

using namespace perfdata;

Mmap kernel_mapping(const kernel::CodeRange& code, std::string_view path, u64 file_offset) {
  return {.cpu_mode = PERF_RECORD_MISC_KERNEL,
          .pid = no_id,
          .start = code.start,
          .length = code.size,
          .file_offset = file_offset,
          .path = path};
}

// Returns whether there were any.
bool describe_mappings(pid_t pid, pid_t tid, kernel::Mappings wanted, RecordBuffer& records) {
  const std::vector<kernel::CodeMapping> mappings = kernel::code_mappings_of(tid, wanted);
  for (const kernel::CodeMapping& mapping : mappings) {
    const Mmap2 record{
        .map = {.pid = pid,
                .tid = pid,
                .start = mapping.start,
                .length = mapping.end - mapping.start,
                .file_offset = mapping.file_offset,
                .path = mapping.path.empty() ? std::string_view("//anon") : mapping.path,
                .is_data = (mapping.protection & PROT_EXEC) == 0},
        .device_major = mapping.device_major,
        .device_minor = mapping.device_minor,
        .inode = mapping.inode,
        .protection = mapping.protection,
        .flags = static_cast<u32>(mapping.shared ? MAP_SHARED : MAP_PRIVATE)};
    records.add(record);
  }
  return !mappings.empty();
}

void describe_thread(const kernel::Thread& thread, RecordBuffer& records) {
  const pid_t creator = thread.tid == thread.pid ? thread.parent : thread.pid;
  records.add(Fork{.pid = thread.pid,
                   .parent_pid = creator,
                   .tid = thread.tid,
                   .parent_tid = creator,
                   .is_synthesized = true});
  records.add(Comm{.pid = thread.pid, .tid = thread.tid, .name = thread.name});
}

void describe_process(pid_t pid, kernel::Mappings wanted, RecordBuffer& records) {
  std::vector<pid_t> threads = kernel::threads_of(pid);
  std::ranges::stable_partition(threads, [&](pid_t tid) { return tid == pid; });
  for (const pid_t tid : threads) {
    if (const auto thread = kernel::find_thread(tid)) describe_thread(*thread, records);
  }
  // The first thread shows no mappings once it has exited, though the others may run on.
  for (const pid_t tid : threads) {
    if (describe_mappings(pid, tid, wanted, records)) break;
  }
}

kernel::Mappings wanted_mappings(const Plan& plan) {
  if (plan.options().samples(PERF_SAMPLE_ADDR)) return kernel::Mappings::all;
  return plan.stores_stack_copies() ? kernel::Mappings::also_of_files
                                    : kernel::Mappings::executable;
}

void describe_namespaces(pid_t pid, RecordBuffer& records) {
  for (const pid_t tid : kernel::threads_of(pid)) {
    if (const auto namespaces = kernel::namespaces_of(pid, tid)) records.add(*namespaces);
  }
}

// Samples still have the ids, and the kernel names the cgroups that are made later.
void describe_cgroups(RecordBuffer& records) try {
  for (const auto& [id, path] : kernel::all_cgroups()) records.add(Cgroup{id, path});
} catch (const Error& error) {
  log::warning("the cgroups that exist already will have no names: {}", error.what());
}

}  // namespace

void describe_kernel_code(RecordBuffer& records) {
  const auto text = kernel::kernel_text();
  if (!text) {
    log::warning(
        "kernel addresses are hidden, so samples in the kernel will have no names\n"
        "  run perflet with sudo, or see kernel.kptr_restrict");
    return;
  }
  // The name ends with a symbol and the offset is its address, which tells readers the KASLR shift.
  records.add(kernel_mapping(*text, std::string(stacks::kernel_name) + text->name, text->start));
  for (const kernel::CodeRange& module : kernel::loaded_modules()) {
    records.add(kernel_mapping(module, "[" + module.name + "]", 0));
  }
  for (const kernel::CodeRange& function : kernel::bpf_functions()) {
    records.add(Ksymbol{.address = function.start,
                        .length = static_cast<u32>(function.size),
                        .name = function.name});
  }
}

void describe_target(const Target& target, const Plan& plan, RecordBuffer& records) {
  ThreadMap threads;
  for (const pid_t tid : target.threads()) threads.threads.push_back({.tid = tid});
  records.add(threads);
  records.add(CpuMap{target.cpus});

  if (plan.options().samples(PERF_SAMPLE_CGROUP)) describe_cgroups(records);

  const kernel::Mappings wanted = wanted_mappings(plan);
  for (const pid_t pid : target.processes()) {
    if (target.kind == Target::Kind::command) {
      // A sample can come between the exec's enabling the events and its naming the task.
      records.add(Comm{.pid = pid, .tid = pid, .name = "perf-exec"});
    } else {
      describe_process(pid, wanted, records);
    }
    if (plan.options().tracks_namespaces) describe_namespaces(pid, records);
  }
}

}  // namespace perflet::record
