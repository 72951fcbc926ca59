#include "base/fd.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/error.h"

namespace perflet {

void Fd::close() {
  if (descriptor_ < 0) return;
  const int failure = errno;
  ::close(std::exchange(descriptor_, -1));
  errno = failure;
}

Pipe Pipe::create() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error::system("cannot create a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

}  // namespace perflet
