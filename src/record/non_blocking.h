#pragma once

#include <fcntl.h>
#include <sys/stat.h>

namespace perflet::record {

// While this lives, writes to a pipe or a socket do not block, so that a request to stop is noticed
// even if its reader has stalled. A terminal is left alone, since the command shares it.
class NonBlocking {
 public:
  explicit NonBlocking(int fd) : fd_(fd), flags_(fcntl(fd, F_GETFL)) {
    struct stat status{};
    if (fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))) {
      fcntl(fd, F_SETFL, flags_ | O_NONBLOCK);
    }
  }
  NonBlocking(const NonBlocking&) = delete;
  NonBlocking& operator=(const NonBlocking&) = delete;
  ~NonBlocking() { fcntl(fd_, F_SETFL, flags_); }

 private:
  int fd_;
  int flags_;
};

}  // namespace perflet::record
