#include "base/fd.h"

#include <unistd.h>

#include <cerrno>

namespace perflet {

void Fd::close() {
  if (descriptor_ < 0) return;
  const int failure = errno;
  ::close(std::exchange(descriptor_, -1));
  errno = failure;
}

}  // namespace perflet
