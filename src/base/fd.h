#pragma once

#include <utility>

namespace perflet {

// Owns a file descriptor. A negative one means none.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int descriptor) : descriptor_(descriptor) {}
  Fd(Fd&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

  // Leaves `errno` alone, so that it still describes the call that failed.
  void close();

 private:
  int descriptor_ = -1;
};

}  // namespace perflet
