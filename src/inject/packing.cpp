#include "inject/packing.h"

#include <algorithm>
#include <bit>

#include "perfdata/compressor.h"
#include "perfdata/features.h"

namespace perflet::inject {

using namespace perfdata;

Packing Packing::choose(const Header& input, Order order, std::optional<int> level,
                        bool decompresses) {
  const auto before = input.get<Compression>();
  if (decompresses || level || !before) return {.level = level};

  // The pieces are of one stream: they can be copied only all together, and in their order.
  if (order == Order::as_written) return {.copies_pieces = true};
  return {.level = std::clamp(static_cast<int>(before->level), 1, Compressor::highest_level())};
}

void Packing::describe(u32 ratio, Header& header) const {
  if (level) {
    header.set(Compression{.level = static_cast<u32>(*level),
                           .ratio = ratio,
                           .largest_piece = std::bit_ceil(Compressor::largest_piece)});
  } else if (!copies_pieces) {
    header.features.erase(Feature::compression);
  }
}

}  // namespace perflet::inject
