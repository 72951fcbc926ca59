#include "record/build_id_cache.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.h"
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
  const std::string digits = stacks::in_hex(id);
  return fs::path(folders.back()) / ".build-id" / digits.substr(0, 2) / digits.substr(2);
}

void make_entry(const fs::path& entry, const BuildId& id, const fs::path& name) {
  const AsSudoUser rights;
  if (fs::is_directory(entry)) return;

  const fs::path folder =
      "../.." / ("/" / name).lexically_normal().relative_path() / stacks::in_hex(id);
  fs::create_directories(entry.parent_path());
  fs::create_directories(entry.parent_path() / folder);

  // Another recorder may be at the same work.
  const std::string link = temporary_beside(entry);
  fs::create_symlink(folder, link);
  fs::rename(link, entry);
}

bool link_installed(const std::string& path, const Fd& file, const fs::path& to) {
  const AsSudoUser rights;
  const std::string self = fmt::format("/proc/self/fd/{}", file.get());
  return is_installed(path) && !is_on_overlay(file) &&
         linkat(AT_FDCWD, self.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void write_copy(Bytes content, const fs::path& to) {
  OutputFile copy = OutputFile::create(to);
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
  if (!FileSearch::first_with(id, {fmt::format("/proc/self/fd/{}", file.get())})) {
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
    const std::string name = fmt::format("[{}]", module.name);
    make_entry(entry_of(id), id, name);
    write_copy(bytes_of(read_file("/proc/modules")), entry_of(id) / "modules");
    write_copy(bytes_of(lines_ending_with(name, *symbols)), entry_of(id) / "kallsyms");
  }
}

}  // namespace perflet::record
