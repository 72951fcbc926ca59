#pragma once

#include <optional>

#include "perfdata/reader.h"

namespace perflet::inject {

// What becomes of compression.
struct Packing {
  // With neither `level` nor `decompresses`, the output is compressed if the input is.
  static Packing choose(const perfdata::Header& input, perfdata::Order order,
                        std::optional<int> level, bool decompresses);

  // Makes the header's section true. A `ratio` of 0 is one that is not known yet.
  void describe(u32 ratio, perfdata::Header& header) const;

  // Whether the input's compressed records are copied, rather than what is in them.
  bool copies_pieces = false;

  // At which to compress anew.
  std::optional<int> level;
};

}  // namespace perflet::inject
