#include "record/mapped_files.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/files.h"
#include "binary/elf_file.h"
#include "kernel/kernel_code.h"
#include "record/clock.h"

namespace perflet::record {
namespace {

using perfdata::BuildId;

BuildId id_in_notes(const std::string& path) {
  return BuildId::from(binary::build_id_in_notes(bytes_of(try_read_file(path).value_or(""))));
}

// `mapped` is by the wall clock.
BuildId id_if_unchanged(const std::string& path, u64 inode, u64 mapped) {
  Fd file = open_regular_file(path);
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || status.st_ino != inode) return {};
  // A write sets both times. Either alone also moves for other reasons.
  if (nanoseconds(status.st_mtim) > mapped && nanoseconds(status.st_ctim) > mapped) return {};

  const auto elf = binary::ElfFile::open(std::move(file));
  return elf ? BuildId::from(elf->build_id()) : BuildId();
}

}  // namespace

void MappedFiles::add(std::string_view path, u64 inode, u64 time) {
  if (!path.starts_with('/') || inode == 0) return;

  auto found = files_.find(path);
  if (found == files_.end()) found = files_.emplace(path, File{inode, time}).first;
  File& file = found->second;
  file.first_mapped = std::min(file.first_mapped, time);
  file.was_replaced |= file.inode != inode;
}

perfdata::BuildIds MappedFiles::build_ids() const {
  perfdata::BuildIds ids;
  const auto list = [&](u16 cpu_mode, const BuildId& id, std::string path) {
    if (!id.empty()) ids.files.push_back({.cpu_mode = cpu_mode, .id = id, .path = std::move(path)});
  };

  list(PERF_RECORD_MISC_KERNEL, id_in_notes("/sys/kernel/notes"), "[kernel.kallsyms]");
  for (const kernel::CodeRange& module : kernel::loaded_modules()) {
    list(PERF_RECORD_MISC_KERNEL,
         id_in_notes(fmt::format("/sys/module/{}/notes/.note.gnu.build-id", module.name)),
         fmt::format("[{}]", module.name));
  }

  const u64 to_wall_clock = now(CLOCK_REALTIME) - now(record_clock);
  for (const auto& [path, file] : files_) {
    if (file.was_replaced) continue;
    list(PERF_RECORD_MISC_USER,
         id_if_unchanged(path, file.inode, file.first_mapped + to_wall_clock), path);
  }
  return ids;
}

}  // namespace perflet::record
