#include "record/held_files.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "binary/elf_file.h"
#include "record/build_id_cache.h"
#include "record/options.h"

namespace perflet::record {
namespace {

using perfdata::BuildId;

// `map_files` has even a deleted file, but needs more privilege than the others.
Fd open_mapped(const perfdata::Mmap2& mapping, u64 wall_time) {
  const perfdata::Mmap& map = mapping.map;
  const stacks::RecordedFile recorded{std::string(map.path), mapping.inode,
                                      mapping.inode_generation, 0, wall_time};
  for (const std::string& path :
       {recorded.path, fmt::format("/proc/{}/root{}", map.pid, map.path),
        fmt::format("/proc/{}/exe", map.pid),
        fmt::format("/proc/{}/map_files/{:x}-{:x}", map.pid, map.start, map.start + map.length)}) {
    Fd file = open_regular_file(path);
    if (stacks::mismatch(recorded, file).empty()) return file;
  }
  return {};
}

std::string key_of(const BuildId& id) {
  return std::string(text_of(id.bytes()));
}

}  // namespace

BuildId HeldFiles::hold(const perfdata::Mmap2& mapping, u64 time) {
  if (!mapping.map.path.starts_with('/') || mapping.inode == 0) return {};
  if ((mapping.protection & PROT_EXEC) == 0) return {};

  // `cp` writes another build into the same inode.
  Known& known = known_[{std::string(mapping.map.path), mapping.device_major, mapping.device_minor,
                         mapping.inode, mapping.inode_generation}];
  if (known.file != nullptr && stacks::time_written(*known.file) == known.written) return known.id;

  Fd file = open_mapped(mapping, (time != 0 ? time - now(record_clock) : 0) + now(CLOCK_REALTIME));
  const auto elf =
      file ? binary::ElfFile::open(Fd(fcntl(file.get(), F_DUPFD_CLOEXEC, 0))) : std::nullopt;
  if (!elf || elf->build_id().empty()) return {};

  const std::scoped_lock lock(mutex_);
  known = {BuildId::from(elf->build_id()), stacks::time_written(file),
           &files_.emplace_back(std::move(file))};
  by_id_[key_of(known.id)] = known.file;
  return known.id;
}

const Fd* HeldFiles::find(const BuildId& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = by_id_.find(key_of(id));
  return found != by_id_.end() ? found->second : nullptr;
}

std::string HeldFiles::path_of(const BuildId& id) const {
  const Fd* file = find(id);
  return file != nullptr ? fmt::format("/proc/self/fd/{}", file->get()) : "";
}

void HeldFiles::cache(const std::vector<const stacks::Origin*>& origins) const {
  std::vector<std::string> failures;
  for (const stacks::Origin* origin : origins) {
    try {
      if (origin->kind == stacks::Origin::Kind::kernel) cache_kernel_symbols();
      if (const Fd* file = find(origin->build_id)) {
        cache_file(origin->build_id, origin->name, *file);
      }
    } catch (const std::exception& error) {
      failures.push_back(fmt::format("{}: {}", origin->name, error.what()));
    }
  }
  if (failures.empty()) return;
  log::warning(
      "{} not kept in the build-id cache, and will lack names once they change; -N keeps none\n  "
      "{}",
      count_of(failures.size(), "file") + (failures.size() == 1 ? " is" : " are"),
      failures.front());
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
