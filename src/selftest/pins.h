#pragma once

#include <string>

#include "base/fd.h"

namespace perflet::selftest {

// An empty bpf file system that no other process sees. It is gone with this object.
class Pins {
 public:
  Pins();

  std::string folder() const;

  // Throws if nothing of that name is pinned.
  Fd open(const std::string& name) const;

  // The first element of a pinned array of `int`.
  int first_in(const std::string& map) const;

 private:
  Fd mount_;
};

}  // namespace perflet::selftest
