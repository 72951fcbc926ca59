#pragma once

#include <algorithm>
#include <atomic>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "perfdata/entry.h"

namespace perflet::record {

// Where finished records go: one file, or a series of them.
class Store {
 public:
  // Of the last file.
  struct Written {
    std::string path;
    u64 samples = 0;
    u64 size = 0;
  };

  // Of all files. Any thread may read it.
  struct Progress {
    // What --max-size leaves. The record that uses it up is the last.
    u64 room() const { return largest_size - std::min(largest_size, size.load()); }

    const u64 largest_size;
    std::atomic<u64> size = 0;
    std::atomic<u64> lost_samples = 0;

    // Those of the lost ones that had got as far as the store.
    std::atomic<u64> unwritten_samples = 0;

    void fail(const Error& error) {
      if (!failure) failure = error;
      is_full = true;
    }

    // Nothing more is taken, because of --max-size or of `failure`.
    std::atomic<bool> is_full = false;
    std::optional<Error> failure;
  };

  virtual ~Store() = default;

  // The record need not outlive the call.
  virtual void add(const perfdata::Entry& entry) = 0;

  // Writes what has been added, since the recorder may be killed.
  virtual void flush() = 0;

  // Ends the current file after the latest record, which was at that time.
  virtual void switch_output(u64 /*time*/) {}

  // Moves any earlier recording aside. Another thread may be adding records.
  virtual void publish() = 0;

  virtual Written finish() = 0;
};

inline void announce(const Store::Written& file) {
  log::info("perflet: wrote {} to {} ({})", count_of(file.samples, "sample"),
            file.path == "-" ? "standard output" : file.path, size_in_words(file.size));
}

}  // namespace perflet::record
