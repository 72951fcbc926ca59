#pragma once

#include "base/integers.h"

// The framing of a perf.data file, which its reader and its writer share.
namespace perflet::perfdata {

// "PERFILE2" when little-endian. It is stored as a number, and so gives the byte order.
constexpr u64 file_magic = 0x32454c4946524550;

// The word after the magic is one of these, and tells the layouts apart.
constexpr u64 pipe_header_size = 16;
constexpr u64 featureless_header_size = 72;
constexpr u64 file_header_size = 104;

constexpr size_t feature_bitmap_words = 4;

// Two things in a section have no place in the records that carry it through a pipe. perflet notes
// them where perf writes zeros and reads nothing, so that a round trip gives the same bytes:
// - how much of the tracing data is padding, in the spare word of its record;
// - that a build id's entry had its record type filled in, with this bit of `misc`.
constexpr u16 build_id_entry_was_typed = 1 << 8;

// A part of the file, stored as these two words.
struct Extent {
  u64 offset = 0;
  u64 size = 0;

  u64 end() const { return offset + size; }
};

}  // namespace perflet::perfdata
