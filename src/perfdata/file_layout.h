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

// A file has things that a pipe has no place for. So that a round trip gives the same bytes,
// perflet puts them where perf looks for nothing:
// - How much of the tracing data is padding: in the spare word of its record.
// - That a build id's entry had its record type filled in: `perflet_mark` in its record's `misc`.
// - That an EVENT_UPDATE only stands for part of the header: the same mark.
// - A section of another tool, which `perf report` would stop at: in such an update, of a kind of
//   its own, with the section's number after the id.
constexpr u16 perflet_mark = 1 << 8;
constexpr u64 name_update = 2;
constexpr u64 foreign_section_update = 0x70666c01;
constexpr u8 first_foreign_feature = 128;

// Sections follow the data, so a recorder that is killed has written none. perflet's puts a copy of
// those that it knows at the start between the events and the data, where no other reader looks: a
// bitmap, a table and the sections, and then the size of all that and this word ("PFLAHEAD").
constexpr u64 early_features_magic = 0x44414548414c4650;

// A part of the file, stored as these two words.
struct Extent {
  u64 offset = 0;
  u64 size = 0;

  u64 end() const { return offset + size; }
};

}  // namespace perflet::perfdata
