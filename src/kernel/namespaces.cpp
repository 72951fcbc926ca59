#include "kernel/namespaces.h"

#include <sys/stat.h>

#include "base/format.h"

namespace perflet::kernel {

std::optional<perfdata::Namespaces> namespaces_of(pid_t pid, pid_t tid) {
  perfdata::Namespaces namespaces{.pid = pid, .tid = tid};
  bool has_any = false;
  // In the record's order. A kind that this kernel lacks has zeros.
  for (const char* kind : {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"}) {
    struct stat status{};
    has_any |= stat(formatted("/proc/{}/ns/{}", tid, kind).c_str(), &status) == 0;
    namespaces.links.push_back({status.st_dev, status.st_ino});
  }
  return has_any ? std::optional(std::move(namespaces)) : std::nullopt;
}

}  // namespace perflet::kernel
