#pragma once

#include <limits>
#include <vector>

#include "perfdata/chunk.h"
#include "perfdata/record.h"

namespace perflet::perfdata {

// A record of a recording, with what the reader has found out about it.
struct Entry {
  static constexpr u32 no_event = std::numeric_limits<u32>::max();

  // AUXTRACE and TRACING_DATA records are followed by data that their size leaves out.
  Bytes payload() const { return {record.bytes().data() + record.size(), payload_size}; }

  // The record and its payload, as they were written.
  Bytes bytes() const { return {record.bytes().data(), record.size() + payload_size}; }

  Record record;
  u64 payload_size = 0;
  u64 time = 0;  // 0 if it has none.

  // An index of the header's events. The recorder's own records have none, and neither has a
  // sample whose id is unknown.
  u32 event = no_event;

  bool was_compressed = false;
};

// Entries, and the memory that keeps them valid.
struct Batch {
  // With their records, this many stay in the second-level cache between stages.
  static constexpr size_t capacity = 512;

  void hold(const SharedChunk& chunk) {
    if (chunks.empty() || chunks.back() != chunk) chunks.push_back(chunk);
  }

  const SharedChunk& chunk_of(const Entry& entry) const;

  bool is_full() const { return entries.size() >= capacity; }

  void clear() {
    entries.clear();
    chunks.clear();
  }

  std::vector<Entry> entries;
  std::vector<SharedChunk> chunks;
};

}  // namespace perflet::perfdata
