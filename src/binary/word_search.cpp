#include "binary/word_search.h"

namespace perflet::binary {
namespace {

using Words [[gnu::vector_size(16)]] = u32;

// Whether any of the 64 positions from `start` on matches.
bool has_match(const std::byte* start, u32 wanted, u32 drift) {
  const Words first = wanted - Words{0, 4, 8, 12} * drift;
  decltype(first == wanted) found{};
#pragma GCC unroll 16
  for (u32 step = 0; step < 16; ++step) {
    const u32 offset = step / 4 * sizeof(Words) + step % 4;
    found |= load<Words>(start + offset) == first - offset * drift;
  }
  return (found[0] | found[1] | found[2] | found[3]) != 0;
}

}  // namespace

size_t find_word(Bytes bytes, size_t from, u32 wanted, u32 drift) {
  constexpr size_t block = 64;
  const auto wanted_at = [&](size_t at) { return wanted - drift * static_cast<u32>(at); };

  size_t at = from;
  while (at + block + sizeof(u32) <= bytes.size() && !has_match(&bytes[at], wanted_at(at), drift)) {
    at += block;
  }
  for (; at + sizeof(u32) <= bytes.size(); ++at) {
    if (load<u32>(&bytes[at]) == wanted_at(at)) return at;
  }
  return bytes.size();
}

}  // namespace perflet::binary
