#include "record/mapped_files.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "kernel/kernel_code.h"
#include "record/options.h"
#include "stacks/origin.h"

namespace perflet::record {

void MappedFiles::add(const perfdata::Mmap2& mapping, u64 time) {
  if (!mapping.map.path.starts_with('/') || mapping.inode == 0) return;
  if ((mapping.protection & PROT_EXEC) == 0) return;

  auto found = files_.find(mapping.map.path);
  if (found == files_.end()) {
    found =
        files_.emplace(mapping.map.path, File{mapping.inode, mapping.inode_generation, time}).first;
  }
  File& file = found->second;
  file.first_mapped = std::min(file.first_mapped, time);
  file.was_replaced |= file.inode != mapping.inode;
}

perfdata::BuildIds MappedFiles::build_ids() const {
  perfdata::BuildIds ids;
  const auto list = [&](u16 cpu_mode, const perfdata::BuildId& id, std::string path) {
    if (!id.empty()) ids.files.push_back({.cpu_mode = cpu_mode, .id = id, .path = std::move(path)});
  };

  list(PERF_RECORD_MISC_KERNEL, stacks::kernel_build_id(), std::string(stacks::kernel_name));
  for (const kernel::CodeRange& module : kernel::loaded_modules()) {
    list(PERF_RECORD_MISC_KERNEL, stacks::module_build_id(module.name),
         fmt::format("[{}]", module.name));
  }

  const u64 to_wall_clock = now(CLOCK_REALTIME) - now(record_clock);
  for (const auto& [path, file] : files_) {
    if (file.was_replaced) continue;
    const stacks::RecordedFile recorded{.path = path,
                                        .inode = file.inode,
                                        .inode_generation = file.inode_generation,
                                        .mapped_by = file.first_mapped + to_wall_clock};
    list(PERF_RECORD_MISC_USER, stacks::identify(recorded).id, path);
  }
  return ids;
}

}  // namespace perflet::record
