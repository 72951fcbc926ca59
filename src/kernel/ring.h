#pragma once

#include <optional>

#include "base/bytes.h"
#include "base/mapping.h"
#include "kernel/perf_event.h"

namespace perflet::kernel {

// The buffer in which the kernel queues the records of one CPU's events.
class Ring {
 public:
  // `pages` is a power of two. On failure, `errno` says why.
  static std::optional<Ring> map(const PerfEvent& owner, size_t pages);

  // Moves the oldest whole records into `space`, as many as fit, and returns them. A record is at
  // most 64 KiB, and `space` is no smaller.
  MutableBytes take(MutableBytes space);

  // For records of which only parts are worth copying: the oldest one, or nothing. It stays where
  // it is until `pop`, unless it runs over the ring's end and has to be put together in `spare`.
  Bytes front(Buffer& spare) const;
  void pop(size_t size);

  size_t capacity() const { return records_.size(); }

 private:
  explicit Ring(Mapping mapping);

  perf_event_mmap_page& control() const;
  size_t filled() const;
  size_t start() const;
  void copy_to(MutableBytes space) const;

  Mapping mapping_;
  Bytes records_;
};

size_t page_size();

}  // namespace perflet::kernel
