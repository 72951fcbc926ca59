#pragma once

#include <algorithm>
#include <vector>

#include "perfdata/sample_layout.h"

namespace perflet::record {

// From the first address to the one after the last.
using AddressRange = std::pair<u64, u64>;

// Which code the samples have run through, told without following any process's mappings. Pages
// whose addresses agree in their low bits share one bit here, so a few seem hit that are not.
class HitPages {
 public:
  void add(const perfdata::Record& sample, const perfdata::SampleLayout& layout, bool has_chain) {
    const std::byte* const start = sample.bytes().data();
    add(load<u64>(start + layout.offsets().ip));
    if (!has_chain) return;

    const size_t end = layout.raw_offset(sample);
    for (size_t at = layout.offsets().end; at < end; at += sizeof(u64)) {
      const auto address = load<u64>(start + at);
      if (address < PERF_CONTEXT_MAX) add(address);
    }
  }

  // For samples whose stacks are still to be unwound.
  void add_everything() { std::ranges::fill(words_, ~u64{0}); }

  bool has_kernel() const { return static_cast<s64>(all_bits_) < 0; }

  bool has_any_in(AddressRange range) const {
    const u64 first = range.first >> page_bits;
    const u64 end = std::min((range.second >> page_bits) + 1, first + page_count);
    for (u64 page = first; page < end; ++page) {
      if ((words_[page % page_count / 64] >> page % 64 & 1) != 0) return true;
    }
    return false;
  }

 private:
  static constexpr int page_bits = 12;

  // 8 GB of addresses, in 256 kB.
  static constexpr u64 page_count = u64{1} << 21;

  void add(u64 address) {
    const u64 page = address >> page_bits;
    words_[page % page_count / 64] |= u64{1} << page % 64;
    all_bits_ |= address;
  }

  std::vector<u64> words_ = std::vector<u64>(page_count / 64);
  u64 all_bits_ = 0;
};

}  // namespace perflet::record
