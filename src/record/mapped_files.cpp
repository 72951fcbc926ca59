#include "record/mapped_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/folder_entry.h"
#include "base/log.h"
#include "base/text.h"
#include "binary/elf_file.h"
#include "kernel/kernel_code.h"
#include "record/build_id_cache.h"
#include "stacks/origin.h"

namespace perflet::record {
namespace {

using perfdata::BuildId;

constexpr size_t most_places = 1000;
constexpr long spare_descriptors = 200;

// `map_files` has even a deleted file, but needs more privilege than the others.
Fd open_mapped(const perfdata::Mmap2& mapping, u64 wall_time) {
  const perfdata::Mmap& map = mapping.map;
  const stacks::RecordedFile recorded{std::string(map.path), mapping.inode,
                                      mapping.inode_generation, 0, wall_time};
  const std::string inside = formatted("/proc/{}/root{}", map.pid, map.path);
  for (const std::string& path :
       {recorded.path, inside, formatted("/proc/{}/exe", map.pid),
        formatted("/proc/{}/map_files/{:x}-{:x}", map.pid, map.start, map.start + map.length)}) {
    Fd file = open_regular_file(path);
    if (stacks::mismatch(recorded, file).empty()) return file;
  }

  // It is at the process's own path, and has not changed since it was mapped.
  Fd file = open_regular_file(inside);
  const bool is_same =
      is_on_overlay(file) && stacks::mismatch({.mapped_by = wall_time}, file).empty();
  return is_same ? std::move(file) : Fd();
}

std::string key_of(const BuildId& id) {
  return std::string(text_of(id.bytes()));
}

}  // namespace

BuildId MappedFiles::add(const perfdata::Mmap2& mapping, u64 time) {
  const perfdata::Mmap& map = mapping.map;
  if (!map.path.starts_with('/') || mapping.inode == 0) return {};
  if ((mapping.protection & PROT_EXEC) == 0) return {};

  const u64 wall_time = (time != 0 ? time - now(clock_) : 0) + now(CLOCK_REALTIME);
  const std::scoped_lock lock(mutex_);
  Known& known = known_[{std::string(map.path), mapping.device_major, mapping.device_minor,
                         mapping.inode, mapping.inode_generation}];
  // `cp` writes another build into the same inode, and rings are not drained in the order of time.
  if (known.build == nullptr || known.written > wall_time ||
      stacks::time_written(known.build->file) != known.written) {
    known = open(mapping, wall_time);
    const BuildId id = known.build != nullptr ? known.build->id : BuildId();
    BuildId& listed = ids_by_path_.try_emplace(std::string(map.path), id).first->second;
    if (listed.padded != id.padded) listed = {};
    if (id.empty()) return {};
  }

  std::set<AddressRange>& places = known.build->places;
  if (places.size() < most_places) places.insert({map.start, map.start + map.length});
  return known.build->id;
}

MappedFiles::Known MappedFiles::open(const perfdata::Mmap2& mapping, u64 wall_time) {
  Fd file = open_mapped(mapping, wall_time);
  // Descriptors must be left for the output.
  if (!file || file.get() >= sysconf(_SC_OPEN_MAX) - spare_descriptors) return {};

  Fd copy = is_installed(mapping.map.path) ? Fd() : copy_if_small(file);
  const auto elf = binary::ElfFile::open(Fd(fcntl((copy ? copy : file).get(), F_DUPFD_CLOEXEC, 0)));
  const u64 written = stacks::time_written(file);
  if (!elf || elf->build_id().empty() || written > wall_time) return {};

  Build& build = builds_.emplace_back(BuildId::from(elf->build_id()), std::string(mapping.map.path),
                                      std::move(file), std::move(copy));
  by_id_[key_of(build.id)] = &build;
  return {&build, written};
}

// The drainer waits for this, at about a millisecond for each 2 MB.
Fd MappedFiles::copy_if_small(const Fd& file) {
  constexpr off_t largest_file = off_t{8} << 20;
  constexpr u64 for_all_files = u64{64} << 20;

  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size > largest_file || copied_size_ + size > for_all_files) return {};
  copied_size_ += size;

  Fd copy(memfd_create("perflet-binary", MFD_CLOEXEC));
  off_t start = 0;
  return sendfile(copy.get(), file.get(), &start, size) == size ? std::move(copy) : Fd();
}

std::string MappedFiles::path_of(const BuildId& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = by_id_.find(key_of(id));
  return found != by_id_.end() ? path_of_descriptor(found->second->content().get()) : "";
}

void MappedFiles::add_build_ids_to(perfdata::BuildIds& ids) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [path, id] : ids_by_path_) {
    if (!id.empty()) ids.files.push_back({.id = id, .path = path});
  }
}

std::vector<const MappedFiles::Build*> MappedFiles::take_new_hits(const HitPages& hits) {
  const auto is_hit = [&](AddressRange place) { return hits.has_any_in(place); };
  std::vector<const Build*> found;
  const std::scoped_lock lock(mutex_);
  for (Build& build : builds_) {
    if (build.is_cached) continue;
    build.is_cached =
        build.places.size() == most_places || std::ranges::any_of(build.places, is_hit);
    if (build.is_cached) found.push_back(&build);
  }
  return found;
}

void MappedFiles::cache(const HitPages& hits) {
  std::vector<std::string> failures;
  const auto attempt = [&](std::string_view name, const auto& keep) {
    try {
      keep();
    } catch (const std::exception& error) {
      failures.push_back(formatted("{}: {}", name, error.what()));
    }
  };
  if (hits.has_kernel()) attempt(stacks::kernel_name, [&] { cache_kernel_symbols(hits); });
  for (const Build* build : take_new_hits(hits)) {
    attempt(build->path, [&] { cache_file(build->id, build->path, build->content()); });
  }

  if (failures.empty() || std::exchange(has_warned_, true)) return;
  log::warning(
      "{} not kept in the build-id cache, and will lack names once they change; -N keeps none\n  "
      "{}",
      count_of(failures.size(), "file") + (failures.size() == 1 ? " is" : " are"),
      failures.front());
}

perfdata::BuildIds build_ids_of_kernel() {
  perfdata::BuildIds ids;
  const auto list = [&](const BuildId& id, std::string path) {
    if (id.empty()) return;
    ids.files.push_back({.cpu_mode = PERF_RECORD_MISC_KERNEL, .id = id, .path = std::move(path)});
  };
  list(stacks::kernel_build_id(), std::string(stacks::kernel_name));
  for (const kernel::CodeRange& module : kernel::loaded_modules()) {
    list(stacks::module_build_id(module.name), formatted("[{}]", module.name));
  }
  return ids;
}

void identify_mapping(std::byte* record, const BuildId& id) {
  // After the header, the two ids, and the start, the length and the offset.
  constexpr size_t identity_offset = sizeof(perf_event_header) + 4 * sizeof(u64);

  auto header = load<perf_event_header>(record);
  header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
  store(record, header);
  store<u32>(record + identity_offset, id.size);
  store(record + identity_offset + sizeof(u32), id.padded);
}

}  // namespace perflet::record
