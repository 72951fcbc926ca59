#include "kernel/privilege.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/files.h"
#include "base/text.h"

namespace perflet::kernel {

bool has_capability(int capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  syscall(SYS_capget, &header, sets.data());

  const auto has = [&](int bit) { return (sets[bit / 32].effective >> (bit % 32) & 1) != 0; };
  return has(capability) || has(CAP_SYS_ADMIN);
}

std::optional<int> sysctl(const std::string& name) {
  return parse_integer<int>(read_setting("/proc/sys/kernel/" + name));
}

void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace perflet::kernel
