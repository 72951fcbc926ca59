#include "stacks/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "perfdata/features.h"

namespace perflet::stacks {
namespace {

using perfdata::RecordType;

constexpr std::string_view kernel_name = "[kernel.kallsyms]";
constexpr u64 last_address = std::numeric_limits<u64>::max();

Region region_of(const perfdata::Mmap& map, std::string_view name) {
  return {.start = map.start,
          .end = map.start + std::min(map.length, last_address - map.start),
          .file_offset = map.file_offset,
          .name = name};
}

bool has_no_file(std::string_view path) {
  return path == "//anon" || path == "[heap]" || path.starts_with("[stack") ||
         path.starts_with("/dev/zero") || path.starts_with("/anon_hugepage") ||
         path.starts_with("/SYSV");
}

// "[ath9k_hw]" for "/lib/modules/…/ath9k-hw.ko.xz".
std::string module_name(std::string_view path) {
  if (path.starts_with('[')) return std::string(path);
  std::string name = fmt::format("[{}]", cut(path.substr(path.rfind('/') + 1), ".ko").first);
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace

Machine::Machine(const perfdata::Header& header) {
  auto build_ids = header.get<perfdata::BuildIds>().value_or(perfdata::BuildIds{});
  for (auto& file : build_ids.files) identified_files_.insert(std::move(file.path));
  find_or_add(0, 0).name = intern("swapper");
}

void Machine::apply(const perfdata::Record& record) {
  switch (record.type()) {
    case RecordType::comm: {
      // An exec leaves the old mappings: samples taken inside it still have the old callers.
      const auto comm = perfdata::Comm::decode(record);
      find_or_add(comm.pid, comm.tid).name = intern(comm.name);
      return;
    }
    case RecordType::fork:
      return fork(perfdata::Fork::decode(record));
    case RecordType::mmap:
    case RecordType::mmap2: {
      const auto map = perfdata::Mmap::decode(record);
      if (map.cpu_mode == PERF_RECORD_MISC_KERNEL) return map_in_kernel(map);
      if (map.cpu_mode != PERF_RECORD_MISC_GUEST_KERNEL) map_in_process(map);
      return;
    }
    case RecordType::ksymbol:
      return apply_symbol(perfdata::Ksymbol::decode(record));
    default:
      return;
  }
}

const Region* Machine::region_at(const Thread& thread, u16 cpu_mode, u64 address) const {
  if (cpu_mode == PERF_RECORD_MISC_USER) return thread.memory->find(address);
  if (cpu_mode != PERF_RECORD_MISC_KERNEL) return nullptr;

  const Region* added = kernel_additions_.find(address);
  return added != nullptr ? added : kernel_image_.find(address);
}

Thread& Machine::find_or_add(s32 pid, s32 tid) {
  Thread& thread = threads_[tid];
  if (!thread.memory) {
    thread.pid = pid;
    thread.memory = pid == tid ? std::make_shared<AddressSpace>() : find_or_add(pid, pid).memory;
  }
  return thread;
}

std::string_view Machine::intern(std::string_view text) {
  const auto found = names_.find(text);
  return found != names_.end() ? *found : *names_.emplace(text).first;
}

void Machine::fork(const perfdata::Fork& fork) {
  const Thread parent = find_or_add(fork.parent_pid, fork.parent_tid);
  threads_[fork.tid] = {};

  Thread& child = find_or_add(fork.pid, fork.tid);
  child.name = parent.name;
  if (fork.pid != fork.parent_pid && !fork.is_synthesized) *child.memory = *parent.memory;
}

// A recorder that may not see kernel addresses writes zeros for them.
void Machine::map_in_kernel(const perfdata::Mmap& map) {
  // The path goes on to name a symbol, as in "[kernel.kallsyms]_text".
  if (map.path.starts_with(kernel_name)) {
    Region image = region_of(map, kernel_name);
    if (image.end == 0) image.end = last_address;
    kernel_image_.map(image);
  } else if (map.start != 0 && (map.path.starts_with('/') || map.path.starts_with('['))) {
    // Without a build id, nothing says that the file at that path is the one that was loaded.
    const bool is_identified = identified_files_.contains(map.path);
    kernel_additions_.map(
        region_of(map, is_identified ? intern(map.path) : intern(module_name(map.path))));
  }
}

// Code in memory that has no file was generated, and its names are in the process's perf map.
void Machine::map_in_process(const perfdata::Mmap& map) {
  const std::string_view name = has_no_file(map.path) && !map.is_data
                                    ? intern(fmt::format("/tmp/perf-{}.map", map.pid))
                                    : intern(map.path);
  find_or_add(map.pid, map.tid).memory->map(region_of(map, name));
}

void Machine::apply_symbol(const perfdata::Ksymbol& symbol) {
  const u64 end = symbol.address + symbol.length;
  if ((symbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0) {
    kernel_additions_.unmap(symbol.address, end);
  } else {
    kernel_additions_.map({.start = symbol.address, .end = end, .name = intern(symbol.name)});
  }
}

}  // namespace perflet::stacks
