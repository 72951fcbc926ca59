#include "stacks/machine.h"

#include <algorithm>
#include <limits>

#include "base/format.h"
#include "base/text.h"
#include "perfdata/features.h"
#include "stacks/provenance.h"

namespace perflet::stacks {
namespace {

using perfdata::RecordType;
using Kind = Origin::Kind;

constexpr u64 last_address = std::numeric_limits<u64>::max();

bool has_no_file(std::string_view path) {
  return path == "//anon" || path == "[heap]" || path.starts_with("[stack") ||
         path.starts_with("/dev/zero") || path.starts_with("/anon_hugepage") ||
         path.starts_with("/SYSV");
}

}  // namespace

Machine::Machine(const perfdata::Header& header) {
  add_build_ids(header);
  find_or_add(0, 0).name = intern("swapper");
}

void Machine::apply(const perfdata::Record& record, u64 time) {
  switch (record.type()) {
    case RecordType::comm: {
      // An exec leaves the old mappings: samples taken inside it still have the old callers.
      const auto comm = perfdata::Comm::decode(record);
      Thread& thread = find_or_add(comm.pid, comm.tid);
      thread.name = intern(comm.name);

      // Any thread that execs takes the id of the first, which has had to exit.
      thread.has_exited &= !comm.is_exec;
      return;
    }
    case RecordType::fork:
      return fork(perfdata::Fork::decode(record));
    case RecordType::exit: {
      const auto task = perfdata::Fork::decode(record);
      forget_exited(time);
      find_or_add(task.pid, task.tid).has_exited = true;
      exits_.emplace_back(time, task.tid);
      return;
    }
    case RecordType::mmap:
    case RecordType::mmap2: {
      const auto mapping = perfdata::Mmap2::decode_either(record);
      if (mapping.map.cpu_mode == PERF_RECORD_MISC_KERNEL) return map_in_kernel(mapping, time);
      if (mapping.map.cpu_mode != PERF_RECORD_MISC_GUEST_KERNEL) map_in_process(mapping, time);
      return;
    }
    case RecordType::ksymbol:
      return apply_symbol(perfdata::Ksymbol::decode(record), time);
    case RecordType::build_id: {
      const Buffer section(record.bytes().begin(), record.bytes().end());
      return add_build_ids(
          {.order = record.order(), .features = {{perfdata::Feature::build_id, section}}});
    }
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

const Origin& Machine::add_origin(Origin origin) {
  origin.index = origins_.size();
  return origins_.try_emplace({"", origin.index, last_address, ""}, std::move(origin))
      .first->second;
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

// A build can start a hundred thousand processes, each with its own list of mappings.
void Machine::forget_exited(u64 time) {
  for (; !exits_.empty() && time > time_to_exit && exits_.front().first < time - time_to_exit;
       exits_.pop_front()) {
    const s32 tid = exits_.front().second;
    const auto found = threads_.find(tid);
    if (found == threads_.end() || !found->second.has_exited) continue;

    // New threads find their process's memory through its first one.
    if (found->second.pid == tid && found->second.memory.use_count() > 1) {
      exits_.emplace_back(time, tid);
    } else {
      recent_[static_cast<u32>(tid) % recent_.size()] = {};
      threads_.erase(found);
    }
  }
}

void Machine::fork(const perfdata::Fork& fork) {
  const Thread parent = find_or_add(fork.parent_pid, fork.parent_tid);
  threads_[fork.tid] = {};

  Thread& child = find_or_add(fork.pid, fork.tid);
  child.name = parent.name;
  if (fork.pid != fork.parent_pid && !fork.is_synthesized) *child.memory = *parent.memory;
}

// In a pipe they follow the mappings that they are about.
void Machine::add_build_ids(const perfdata::Header& header) {
  const auto listed = header.get<perfdata::BuildIds>().value_or(perfdata::BuildIds{});
  for (const perfdata::BuildIds::File& file : listed.files) {
    if (file.cpu_mode == PERF_RECORD_MISC_GUEST_KERNEL) continue;

    const std::string path(is_kernel_image(file) ? kernel_name : file.path);
    build_ids_[path] = file.id;
    for (auto next = origins_.lower_bound(OriginKey{path, 0, 0, ""});
         next != origins_.end() && std::get<0>(next->first) == path; ++next) {
      if (next->second.build_id.empty()) next->second.build_id = file.id;
    }
  }
}

Region Machine::region_of(const perfdata::Mmap2& mapping, Kind kind, std::string_view name,
                          u64 time) {
  const perfdata::Mmap& map = mapping.map;
  const u64 end = map.start + std::min(map.length, last_address - map.start);
  const bool has_path = kind == Kind::file || kind == Kind::kernel_module;
  const std::string_view path = has_path ? map.path : name;
  const bool is_32_bit_vdso = kind == Kind::vdso && end <= u64{1} << 32;
  const u64 inode = kind == Kind::file ? mapping.inode : 0;
  const u64 generation = kind == Kind::file ? mapping.inode_generation : 0;
  const bool is_in_kernel = Origin{.kind = kind}.is_in_kernel();

  const std::tuple key{path,
                       is_32_bit_vdso ? 1
                       : is_in_kernel ? map.start
                                      : inode,
                       generation, text_of(mapping.build_id.bytes())};
  Region region{.start = map.start, .end = end, .file_offset = map.file_offset};
  if (const auto known = origins_.find(key); known != origins_.end()) {
    region.origin = &known->second;
    return region;
  }

  Origin origin{.kind = kind,
                .name = std::string(name),
                .file = {.path = std::string(path), .least_size = map.file_offset},
                .mapped_at = time,
                .build_id = mapping.build_id,
                .has_id_from_mapping = !mapping.build_id.empty(),
                .pid = map.pid,
                .index = static_cast<u32>(origins_.size())};
  origin.file.inode = inode;
  origin.file.inode_generation = generation;
  if (is_in_kernel) std::tie(origin.start, origin.end) = std::pair(map.start, end);
  origin.is_32_bit_vdso = is_32_bit_vdso;
  if (kind == Kind::kernel) {
    origin.anchor = map.path.substr(kernel_name.size());
    origin.anchor_address = map.file_offset;
  }
  if (const auto listed = build_ids_.find(path);
      listed != build_ids_.end() && !origin.has_id_from_mapping) {
    origin.build_id = listed->second;
  }

  region.origin = &origins_.try_emplace(OriginKey(key), std::move(origin)).first->second;
  return region;
}

// A recorder that may not see kernel addresses writes zeros for them.
void Machine::map_in_kernel(const perfdata::Mmap2& mapping, u64 time) {
  const perfdata::Mmap& map = mapping.map;

  // The path goes on to name a symbol, as in "[kernel.kallsyms]_text".
  if (map.path.starts_with(kernel_name)) {
    Region image = region_of(mapping, Kind::kernel, kernel_name, time);
    if (image.end == 0) image.end = last_address;
    kernel_image_.map(image);
  } else if (map.start != 0 && (map.path.starts_with('/') || map.path.starts_with('['))) {
    // Without a build id, nothing says that the file at that path is the one that was loaded.
    const std::string name =
        build_ids_.contains(map.path) ? std::string(map.path) : kernel_module_name(map.path);
    kernel_additions_.map(region_of(mapping, Kind::kernel_module, name, time));
  }
}

// Code in memory that has no file was generated, and its names are in the process's perf map.
void Machine::map_in_process(const perfdata::Mmap2& mapping, u64 time) {
  const perfdata::Mmap& map = mapping.map;
  std::string perf_map;
  Kind kind = Kind::memory;
  if (has_no_file(map.path) && !map.is_data) {
    kind = Kind::perf_map;
    perf_map = formatted("/tmp/perf-{}.map", map.pid);
  } else if (map.path == "[vdso]") {
    kind = Kind::vdso;
  } else if (map.path.starts_with('/') && !has_no_file(map.path)) {
    kind = Kind::file;
  }

  Region region = region_of(mapping, kind, perf_map.empty() ? map.path : perf_map, time);
  if (kind == Kind::vdso) region.file_offset = 0;
  find_or_add(map.pid, map.tid).memory->map(region);
}

void Machine::apply_symbol(const perfdata::Ksymbol& symbol, u64 time) {
  if ((symbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0) {
    kernel_additions_.unmap(symbol.address, symbol.address + symbol.length);
  } else {
    const perfdata::Mmap2 mapping{{.start = symbol.address, .length = symbol.length}};
    kernel_additions_.map(region_of(mapping, Kind::kernel_function, symbol.name, time));
  }
}

}  // namespace perflet::stacks
