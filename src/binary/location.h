#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/expression.h"

namespace perflet::binary {

// Where an object is at one instruction. An optimiser may have put each piece somewhere else.
struct Location {
  static constexpr u64 all_bits = u64{1} << 62;

  struct Piece {
    enum class Kind {
      memory,   // `expression` is its address.
      value,    // `expression` is its content.
      pointer,  // A pointer that exists nowhere, to `expression` bytes into `target`.
      missing,
    };

    Kind kind = Kind::missing;
    Expression expression;
    u64 bits = all_bits;
    std::shared_ptr<const Location> target;
    std::string why_missing = "it is optimised out";
  };

  static Location in_memory(Expression address);
  static Location of_value(Expression value);
  static Location nowhere(std::string why);

  // The location of what starts `first` bits into this object.
  Location from_bit(u64 first) const;

  // These throw if a piece that they need is missing.
  Expression read(u64 first_bit, u64 bit_count) const;
  Expression address() const;
  Location dereference() const;

  std::vector<Piece> pieces;
};

}  // namespace perflet::binary
