#include "stacks/local_build_ids.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/format.h"
#include "base/text.h"
#include "binary/elf_file.h"

namespace perflet::stacks {
namespace {

using perfdata::BuildId;

BuildId id_in_notes(const std::string& path) {
  return BuildId::from(binary::build_id_in_notes(bytes_of(try_read_file(path).value_or(""))));
}

// File systems give a deleted file's inode number to the next new file, with a new generation.
bool is_same_inode(const RecordedFile& recorded, const Fd& file, const struct stat& status) {
  u64 generation = 0;
  const bool has_generations =
      recorded.inode_generation != 0 && ioctl(file.get(), FS_IOC_GETVERSION, &generation) == 0;
  return status.st_ino == recorded.inode &&
         (!has_generations || generation == recorded.inode_generation);
}

}  // namespace

// `cp -p` sets the time of the last write back, but nothing does that of the last change. That also
// moves when perf links the file into its cache, and when the file is deleted.
u64 time_written(const Fd& file) {
  struct stat status{};
  fstat(file.get(), &status);
  const u64 changed = nanoseconds(status.st_ctim);
  return status.st_nlink != 1 ? std::min(nanoseconds(status.st_mtim), changed) : changed;
}

std::string_view mismatch(const RecordedFile& recorded, const Fd& file) {
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) {
    return errno == ENOENT ? "is not here" : "cannot be read";
  }
  if (recorded.inode != 0 && !is_same_inode(recorded, file, status)) return "is another file now";

  const bool is_newer = recorded.mapped_by != 0 && time_written(file) > recorded.mapped_by;
  return is_newer || static_cast<u64>(status.st_size) < recorded.least_size ? "has changed since"
                                                                            : "";
}

Identification identify(const RecordedFile& recorded) {
  Fd file = open_regular_file(recorded.path);
  if (const std::string_view why = mismatch(recorded, file); !why.empty()) return {.mismatch = why};

  const auto elf = binary::ElfFile::open(std::move(file));
  return {.id = elf ? BuildId::from(elf->build_id()) : BuildId()};
}

std::string kernel_module_name(std::string_view path) {
  if (path.starts_with('[')) return std::string(path);
  std::string name = formatted("[{}]", cut(file_name_in(path), ".ko").first);
  std::ranges::replace(name, '-', '_');
  return name;
}

BuildId kernel_build_id() {
  return id_in_notes("/sys/kernel/notes");
}

BuildId module_build_id(std::string_view name) {
  if (name.contains('/')) return {};
  return id_in_notes(formatted("/sys/module/{}/notes/.note.gnu.build-id", name));
}

}  // namespace perflet::stacks
