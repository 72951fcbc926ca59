#include "kernel/private_mount.h"

#include <sys/mount.h>

namespace perflet::kernel {

Fd mount_privately(const char* type) {
  const Fd context(fsopen(type, FSOPEN_CLOEXEC));
  if (!context || fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) return {};
  return Fd(fsmount(context.get(), FSMOUNT_CLOEXEC, 0));
}

}  // namespace perflet::kernel
