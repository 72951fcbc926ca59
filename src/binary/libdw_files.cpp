#include "binary/libdw_files.h"

#include <elfutils/libdwelf.h>

#include <filesystem>

#include "base/files.h"
#include "base/folder_entry.h"
#include "base/log.h"

namespace perflet::binary {
namespace {

namespace fs = std::filesystem;

fs::path real_path_of(const ElfFile& file) {
  std::error_code gone;
  return fs::canonical(path_of_descriptor(file.fd()), gone);
}

bool is_harmless(const fs::path& path) {
  std::error_code absent;
  if (!fs::exists(path, absent) || open_regular_file(path)) return true;
  log::warning("some debug information is left out: {} cannot be read as a regular file",
               path.string());
  return false;
}

const char* shared_file_of(Dwarf* dwarf) {
  const char* name = nullptr;
  const void* id = nullptr;
  return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) > 0 ? name : nullptr;
}

}  // namespace

bool may_open_shared_file(Dwarf* dwarf, const ElfFile& file) {
  const char* name = shared_file_of(dwarf);
  return name == nullptr || (is_harmless(real_path_of(file).parent_path() / name) &&
                             !names_shared_file(dwarf_getalt(dwarf)));
}

bool may_open_split_file(const Die& skeleton, const ElfFile& file) {
  const fs::path path = real_path_of(file);
  const fs::path name =
      skeleton.text(skeleton.has(DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
  return is_harmless(path.string() + ".dwp") && is_harmless(path.parent_path() / name) &&
         is_harmless(path.parent_path() / skeleton.text(DW_AT_comp_dir) / name);
}

bool names_shared_file(Dwarf* dwarf) {
  return dwarf != nullptr && shared_file_of(dwarf) != nullptr;
}

}  // namespace perflet::binary
