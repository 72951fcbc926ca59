#include "binary/location.h"

#include <algorithm>

#include "base/error.h"

namespace perflet::binary {
namespace {

using Piece = Location::Piece;

const Piece& first_of(const Location& location) {
  static const Piece missing;
  return location.pieces.empty() ? missing : location.pieces.front();
}

Error absence(const Piece& piece) {
  return Error("{}", piece.why_missing);
}

Expression read_piece(const Piece& piece, u64 first, u64 count) {
  if (piece.kind == Piece::Kind::value && first + count <= word_bits) {
    return piece.expression.bits(first, count);
  }
  if (piece.kind != Piece::Kind::memory) throw absence(piece);

  const Expression start = piece.expression + static_cast<s64>(first / 8);
  const u64 skipped = first % 8;
  if (skipped + count <= word_bits) return Expression::load(start).bits(skipped, count);
  return Expression::load(start) >> skipped |
         Expression::load(start + 8).bits(0, skipped + count - word_bits) << (word_bits - skipped);
}

}  // namespace

Location Location::in_memory(Expression address) {
  return {{{.kind = Piece::Kind::memory, .expression = std::move(address)}}};
}

Location Location::of_value(Expression value) {
  return {{{.kind = Piece::Kind::value, .expression = std::move(value), .bits = word_bits}}};
}

Location Location::nowhere(std::string why) {
  return {{{.why_missing = std::move(why)}}};
}

Location Location::from_bit(u64 first) const {
  Location rest;
  for (Piece piece : pieces) {
    const u64 skipped = std::min(first, piece.bits);
    first -= skipped;
    piece.bits -= skipped;
    if (piece.bits == 0) continue;

    if (piece.kind == Piece::Kind::memory) {
      piece.expression = piece.expression + static_cast<s64>(skipped / 8);
    } else if (piece.kind == Piece::Kind::value && skipped < word_bits) {
      piece.expression = piece.expression >> skipped;
    } else if (skipped > 0) {
      piece.kind = Piece::Kind::missing;
    }
    rest.pieces.push_back(std::move(piece));
  }
  return rest;
}

Expression Location::read(u64 first_bit, u64 bit_count) const {
  Expression result;
  u64 done = 0;
  for (const Piece& piece : pieces) {
    const u64 skipped = std::min(first_bit, piece.bits);
    const u64 count = std::min(bit_count - done, piece.bits - skipped);
    first_bit -= skipped;
    if (count > 0) result = read_piece(piece, skipped, count) << done | std::move(result);
    done += count;
  }
  if (done < bit_count) throw absence({});
  return result;
}

Expression Location::address() const {
  const Piece& piece = first_of(*this);
  if (piece.kind == Piece::Kind::missing) throw absence(piece);
  if (piece.kind != Piece::Kind::memory) throw Error("it is not in memory, so it has no address");
  return piece.expression;
}

Location Location::dereference() const {
  const Piece& piece = first_of(*this);
  if (piece.kind == Piece::Kind::pointer) {
    return piece.target->from_bit(piece.expression.number * 8);
  }
  return in_memory(read(0, word_bits));
}

}  // namespace perflet::binary
