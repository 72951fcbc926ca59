#include "profiles/gzip.h"

#include <libdeflate.h>

#include <memory>

#include "base/error.h"

namespace perflet::profiles {

std::string gzip(std::string_view data) {
  constexpr int fastest_level = 1;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(fastest_level), libdeflate_free_compressor);
  if (!compressor) throw Error("cannot compress the output: out of memory");

  // Most of the room is never touched, and so costs nothing.
  const size_t room = libdeflate_gzip_compress_bound(compressor.get(), data.size());
  const auto packed = std::make_unique_for_overwrite<char[]>(room);
  return {packed.get(),
          libdeflate_gzip_compress(compressor.get(), data.data(), data.size(), packed.get(), room)};
}

}  // namespace perflet::profiles
