#include "record/build_id_cache.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.h"
#include "base/folder_entry.h"
#include "base/folders.h"
#include "base/lazy.h"
#include "base/output_file.h"
#include "base/text.h"
#include "base/user.h"
#include "kernel/kernel_code.h"
#include "stacks/file_search.h"
#include "stacks/origin.h"

namespace perflet::record {
namespace {

namespace fs = std::filesystem;
using perfdata::BuildId;

// The folder of one build, by its id. It is a link to one under the file's own path.
fs::path entry_of(const BuildId& id) {
  const std::vector<std::string> folders = stacks::cache_folders();
  if (folders.empty()) throw Error("HOME is not set");
  const std::string digits = in_hex(id);
  return fs::path(folders.back()) / ".build-id" / digits.substr(0, 2) / digits.substr(2);
}

void make_entry(const fs::path& entry, const BuildId& id, const fs::path& name) {
  const AsSudoUser rights;
  if (fs::is_directory(entry)) return;

  const fs::path folder = "../.." / ("/" / name).lexically_normal().relative_path() / in_hex(id);
  make_folders(entry.parent_path() / folder, ACCESSPERMS);
  make_link(folder, entry);
}

// A link would keep a set-id program runnable after its flaws have been fixed.
bool link_installed(const std::string& path, const Fd& file, const fs::path& to) {
  struct stat status{};
  if (!is_installed(path) || is_on_overlay(file) || fstat(file.get(), &status) != 0 ||
      (status.st_mode & (S_ISUID | S_ISGID)) != 0) {
    return false;
  }

  const AsSudoUser rights;
  const auto entry = FolderEntry::at(to);
  return entry && linkat(AT_FDCWD, path_of_descriptor(file.get()).c_str(), entry->folder(),
                         entry->name(), AT_SYMLINK_FOLLOW) == 0;
}

void write_copy(Bytes content, const fs::path& to) {
  OutputFile copy = OutputFile::create_regular(to);
  copy.write(content);
  copy.publish();
}

bool lacks_symbols(const BuildId& id) {
  return !id.empty() && !fs::exists(entry_of(id) / "kallsyms");
}

std::string lines_ending_with(std::string_view ending, std::string_view text) {
  std::string found;
  for (const std::string_view line : lines(text)) {
    if (line.ends_with(ending)) found.append(line).append("\n");
  }
  return found;
}

}  // namespace

bool is_on_overlay(const Fd& file) {
  struct statfs status{};
  return fstatfs(file.get(), &status) == 0 && status.f_type == OVERLAYFS_SUPER_MAGIC;
}

void cache_file(const BuildId& id, const std::string& path, const Fd& file) {
  using stacks::FileSearch;
  const fs::path entry = entry_of(id);
  if (FileSearch::first_with(id, {entry / "elf"})) return;
  if (!FileSearch::first_with(id, {path_of_descriptor(file.get())})) {
    throw Error("it has been overwritten");
  }

  make_entry(entry, id, path);
  if (link_installed(path, file, entry / "elf")) return;
  const std::optional<Mapping> content = stacks::map_file(file);
  if (!content) throw Error::system("cannot read it");
  write_copy(content->bytes(), entry / "elf");
}

void cache_kernel_symbols(const HitPages& hits) {
  // Reading them takes 50 ms, and a list of zeros would stand in the way of a true one.
  const Lazy<std::string> symbols([] { return read_file("/proc/kallsyms"); });
  if (const BuildId id = stacks::kernel_build_id(); lacks_symbols(id) && kernel::kernel_text()) {
    make_entry(entry_of(id), id, stacks::kernel_name);
    write_copy(bytes_of(*symbols), entry_of(id) / "kallsyms");
  }

  for (const kernel::CodeRange& module : kernel::loaded_modules()) {
    if (!hits.has_any_in({module.start, module.start + module.size})) continue;
    const BuildId id = stacks::module_build_id(module.name);
    if (!lacks_symbols(id)) continue;

    // The first tells where the module was when the second was made.
    const std::string name = formatted("[{}]", module.name);
    make_entry(entry_of(id), id, name);
    write_copy(bytes_of(read_file("/proc/modules")), entry_of(id) / "modules");
    write_copy(bytes_of(lines_ending_with(name, *symbols)), entry_of(id) / "kallsyms");
  }
}

}  // namespace perflet::record
