#include "probe/process_files.h"

#include <sys/stat.h>

#include "base/format.h"
#include "base/text.h"
#include "kernel/processes.h"

namespace perflet::probe {
namespace {

std::optional<std::string> find_in_root(pid_t pid, const std::string& path) {
  std::string inside = formatted("/proc/{}/root{}", pid, path);
  std::error_code failure;
  if (!std::filesystem::is_regular_file(inside, failure)) return std::nullopt;
  return std::filesystem::equivalent(inside, path, failure) ? path : inside;
}

std::string path_to(pid_t pid, const kernel::CodeMapping& mapping) {
  const std::optional<std::string> path = find_in_root(pid, mapping.path);
  struct stat status{};
  if (path && stat(path->c_str(), &status) == 0 && status.st_ino == mapping.inode) return *path;

  // This always leads to the file, but takes more privilege and goes away with the mapping.
  return formatted("/proc/{}/map_files/{:x}-{:x}", pid, mapping.start, mapping.end);
}

std::string_view original_path(const kernel::CodeMapping& mapping) {
  std::string_view path = mapping.path;
  remove_suffix(path, " (deleted)");
  return path;
}

}  // namespace

std::optional<std::string> find_mapped_file(
    std::span<const pid_t> processes,
    const std::function<bool(const std::filesystem::path&)>& is_wanted) {
  for (const pid_t pid : processes) {
    for (const kernel::CodeMapping& mapping : kernel::code_mappings_of(pid)) {
      if (mapping.path.starts_with('/') && is_wanted(original_path(mapping))) {
        return path_to(pid, mapping);
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_in_roots(std::span<const pid_t> processes,
                                         const std::string& path) {
  for (const pid_t pid : processes) {
    if (auto found = find_in_root(pid, path)) return found;
  }
  return std::nullopt;
}

}  // namespace perflet::probe
