#include "selftest/pins.h"

#include <bpf/bpf.h>

#include "base/error.h"
#include "base/folder_entry.h"
#include "kernel/private_mount.h"

namespace perflet::selftest {

Pins::Pins() : mount_(kernel::mount_privately("bpf")) {
  if (mount_) return;
  const char* remedy = errno == ENODEV ? "this kernel was built without CONFIG_BPF_SYSCALL"
                                       : "that needs CAP_SYS_ADMIN; run perflet with sudo";
  throw Error::system("cannot mount a bpf file system").note("{}", remedy).unavailable();
}

std::string Pins::folder() const {
  return path_of_descriptor(mount_.get());
}

Fd Pins::open(const std::string& name) const {
  Fd object(bpf_obj_get(formatted("{}/{}", folder(), name).c_str()));
  if (!object) throw Error::system("cannot open the pinned `{}`", name);
  return object;
}

int Pins::first_in(const std::string& map) const {
  const int key = 0;
  int value = 0;
  if (bpf_map_lookup_elem(open(map).get(), &key, &value) != 0) {
    throw Error::system("cannot read the pinned `{}`", map);
  }
  return value;
}

}  // namespace perflet::selftest
