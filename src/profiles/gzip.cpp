#include "profiles/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>

#include "base/error.h"
#include "base/integers.h"

namespace perflet::profiles {
namespace {

// Each piece starts with an empty window of 32 kB, which costs about 1% at this size.
constexpr size_t piece_size = size_t{1} << 20;

// The magic, deflate, no flags, no time, the fastest level, Unix.
constexpr std::string_view header{"\x1f\x8b\x08\0\0\0\0\0\x04\x03", 10};

struct Piece {
  std::string deflated;
  size_t size = 0;
  uLong checksum = 0;
};

// A flush ends the blocks at a whole byte, so pieces can be joined.
Piece deflate_piece(std::string_view data, bool is_last) {
  constexpr int memory_level = 8;
  constexpr size_t flush_size = 16;

  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw Error("cannot compress the output: out of memory");
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&stream, deflateEnd);

  stream.next_in = reinterpret_cast<const Bytef*>(data.data());
  stream.avail_in = data.size();
  Piece piece{.deflated = std::string(deflateBound(&stream, data.size()) + flush_size, '\0'),
              .size = data.size(),
              .checksum = crc32(0, stream.next_in, stream.avail_in)};
  stream.next_out = reinterpret_cast<Bytef*>(piece.deflated.data());
  stream.avail_out = piece.deflated.size();
  if (deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH) != (is_last ? Z_STREAM_END : Z_OK)) {
    throw Error("cannot compress the output");
  }
  piece.deflated.resize(stream.total_out);
  piece.deflated.shrink_to_fit();
  return piece;
}

void append_little_endian(u32 value, std::string& out) {
  for (int shift = 0; shift < 32; shift += 8) out += static_cast<char>(value >> shift);
}

}  // namespace

std::string gzip(std::string_view data, Workers& workers) {
  std::vector<Piece> pieces(data.size() / piece_size + 1);
  workers.for_each(pieces.size(), [&](size_t at) {
    pieces[at] = deflate_piece(data.substr(at * piece_size, piece_size), at + 1 == pieces.size());
  });

  std::string result(header);
  uLong checksum = 0;
  for (const Piece& piece : pieces) {
    result += piece.deflated;
    checksum = crc32_combine(checksum, piece.checksum, static_cast<z_off_t>(piece.size));
  }
  append_little_endian(checksum, result);
  append_little_endian(data.size(), result);
  return result;
}

}  // namespace perflet::profiles
