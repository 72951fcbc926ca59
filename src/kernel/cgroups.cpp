#include "kernel/cgroups.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace perflet::kernel {
namespace {

std::string cgroup_root() {
  std::string root = cgroup_root_in(read_file("/proc/mounts"));
  if (root.empty()) {
    throw Error("no cgroups are mounted")
        .note("try `mount -t cgroup2 none /sys/fs/cgroup`")
        .unavailable();
  }
  return root;
}

// A cgroup's id is the inode number of its folder.
void add_tree(const std::string& root, const std::string& path, std::vector<Cgroup>& cgroups) {
  struct stat status{};
  if (lstat((root + path).c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return;

  cgroups.push_back({status.st_ino, path.empty() ? "/" : path});
  for (const std::string& name : list_folder(root + path)) {
    add_tree(root, formatted("{}/{}", path, name), cgroups);
  }
}

}  // namespace

std::vector<Cgroup> all_cgroups() {
  std::vector<Cgroup> cgroups;
  add_tree(cgroup_root(), "", cgroups);
  return cgroups;
}

Fd open_cgroup(const std::string& name) {
  const std::string root = cgroup_root();
  const std::string folder = (name + "/").starts_with(root + "/") ? name : root + "/" + name;
  Fd fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd) {
    throw Error::system("cannot open the cgroup `{}` in {}", name, root)
        .note("/proc/PID/cgroup names that of a process");
  }
  return fd;
}

std::optional<u64> unified_cgroup_id(const Fd& folder) {
  struct statfs file_system{};
  struct stat status{};
  if (fstatfs(folder.get(), &file_system) != 0 || fstat(folder.get(), &status) != 0) {
    throw Error::system("cannot identify a cgroup");
  }
  return file_system.f_type == CGROUP2_SUPER_MAGIC ? std::optional(status.st_ino) : std::nullopt;
}

std::string cgroup_root_in(std::string_view mounts) {
  std::string_view unified;
  for (const std::string_view line : lines(mounts)) {
    const auto words = split(line, " ");
    if (words.size() < 4) continue;

    const std::string_view folder = words[1];
    const std::string_view type = words[2];
    if (type == "cgroup" && std::ranges::contains(split(words[3], ","), "perf_event")) {
      return std::string(folder);
    }
    if (type == "cgroup2" && unified.empty()) unified = folder;
  }
  return std::string(unified);
}

}  // namespace perflet::kernel
