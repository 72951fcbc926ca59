#pragma once

#include <optional>
#include <utility>

#include "base/bytes.h"

namespace perflet {

// Owns a shared mapping of part of a descriptor.
class Mapping {
 public:
  Mapping() = default;
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  // `protection` is as for mmap(2). On failure, `errno` says why.
  static std::optional<Mapping> create(int fd, size_t size, int protection, u64 offset = 0);

  MutableBytes bytes() const { return bytes_; }

 private:
  MutableBytes bytes_;
};

}  // namespace perflet
