#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/integers.h"

// The cgroups that events go by: those of version 1's perf_event controller if that is mounted,
// and otherwise those of version 2.
namespace perflet::kernel {

struct Cgroup {
  u64 id = 0;

  // From the root of the hierarchy, which is "/".
  std::string path;
};

std::vector<Cgroup> all_cgroups();

// `name` is a path from the root of the hierarchy, or the cgroup's folder.
Fd open_cgroup(const std::string& name);

// None if the folder is of version 1.
std::optional<u64> unified_cgroup_id(const Fd& folder);

// Where the hierarchy is, going by the text of /proc/mounts, or "".
std::string cgroup_root_in(std::string_view mounts);

}  // namespace perflet::kernel
