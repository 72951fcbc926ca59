#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/bytes.h"

namespace perflet::perfdata {

// Memory that records are views of: a mapped file, or a block of what a pipe or zstd delivered.
struct Chunk {
  // For messages: "perf.data: offset 0x1a8".
  std::string locate(const std::byte* position) const;

  bool contains(const std::byte* position) const {
    return position >= bytes.data() && position < bytes.data() + bytes.size();
  }

  std::shared_ptr<void> owner;
  MutableBytes bytes;
  std::string source;
  u64 offset = 0;  // Of the first byte, within `source`.
};

using SharedChunk = std::shared_ptr<const Chunk>;

// The part of a stream that has arrived and has not yet been consumed, always contiguous.
struct Window {
  // Fills some of the bytes that it is given and returns how many, or 0 if it has no more.
  using Fill = std::function<size_t(MutableBytes)>;

  // All of a regular file.
  static Window of_file(int fd, u64 size, std::string source);

  // Nothing yet, of a stream that `extend` will bring in.
  static Window of_stream(std::string source);

  // Adds to `rest`, moving it to a new chunk if need be. Returns false if there was no more.
  bool extend(const Fill& fill);

  // Lets go of a mapped file's pages. Views of them stay valid.
  void release_pages() const;

  SharedChunk chunk;
  Bytes rest;
  bool is_mapped_file = false;
};

}  // namespace perflet::perfdata
