#include "binary/decompress.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/error.h"

namespace perflet::binary {
namespace {

// Deflate cannot do better than 1,032 to 1, and no real file comes near that in any format.
constexpr u64 greatest_ratio = 1100;

// A whole file does not say how large it is, and is found out only by filling the room.
constexpr u64 greatest_file_ratio = 200;

// Each gives the size that it wrote, or nothing if `out` is too small or `in` is damaged.
using Decoder = std::optional<size_t> (*)(Bytes in, MutableBytes out);

template <auto decode>
std::optional<size_t> from_deflate(Bytes in, MutableBytes out) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  size_t size = 0;
  const auto result = decode(state.get(), in.data(), in.size(), out.data(), out.size(), &size);
  return result == LIBDEFLATE_SUCCESS ? std::optional(size) : std::nullopt;
}

std::optional<size_t> from_zstd(Bytes in, MutableBytes out) {
  const size_t size = ZSTD_decompress(out.data(), out.size(), in.data(), in.size());
  return ZSTD_isError(size) == 0 ? std::optional(size) : std::nullopt;
}

std::optional<size_t> from_xz(Bytes in, MutableBytes out) {
  u64 memory_limit = u64{1} << 30;
  size_t read = 0;
  size_t size = 0;
  const lzma_ret result = lzma_stream_buffer_decode(
      &memory_limit, 0, nullptr, reinterpret_cast<const u8*>(in.data()), &read, in.size(),
      reinterpret_cast<u8*>(out.data()), &size, out.size());
  return result == LZMA_OK ? std::optional(size) : std::nullopt;
}

std::optional<Unpacked> decode(Decoder decoder, Bytes in, u64 room) {
  if (room / greatest_ratio > in.size()) {
    throw Error("a compressed section claims to expand more than {} times", greatest_ratio);
  }
  std::unique_ptr<std::byte[]> storage(new (std::nothrow) std::byte[room]);
  const std::optional<size_t> size = storage ? decoder(in, {storage.get(), room}) : std::nullopt;
  if (!size) return std::nullopt;
  const Bytes bytes(storage.get(), *size);
  return Unpacked{std::move(storage), bytes};
}

std::optional<Unpacked> decode_section(const ElfFile& file, Bytes stored) {
  constexpr u32 zstd_type = 2;

  Cursor cursor(stored, file.order());
  const auto type = cursor.read<u32>();
  cursor.skip(file.is_64_bit() ? sizeof(u32) : 0);
  const u64 size = file.is_64_bit() ? cursor.read<u64>() : cursor.read<u32>();
  cursor.skip(file.is_64_bit() ? sizeof(u64) : sizeof(u32));
  return decode(type == zstd_type ? from_zstd : from_deflate<libdeflate_zlib_decompress>,
                cursor.rest(), size);
}

// The older way: a name that starts with ".z", and then "ZLIB" and the size.
std::optional<Unpacked> decode_renamed_section(Bytes stored) {
  Cursor cursor(stored, ByteOrder::big);
  cursor.skip(std::string_view("ZLIB").size());
  const auto size = cursor.read<u64>();
  return decode(from_deflate<libdeflate_zlib_decompress>, cursor.rest(), size);
}

}  // namespace

Unpacked Unpacked::copy_of(Bytes bytes) {
  auto storage = std::make_unique_for_overwrite<std::byte[]>(bytes.size());
  std::ranges::copy(bytes, storage.get());
  const Bytes copy(storage.get(), bytes.size());
  return {std::move(storage), copy};
}

Unpacked unpack_section(const ElfFile& file, std::string_view name) {
  std::optional<Unpacked> result = Unpacked();
  if (const auto section = file.find_section(name)) {
    result->bytes = file.stored(*section);
    if ((section->header.sh_flags & SHF_COMPRESSED) != 0) {
      result = decode_section(file, result->bytes);
    }
  } else if (const auto renamed = file.find_section(formatted(".z{}", name.substr(1)))) {
    result = decode_renamed_section(file.stored(*renamed));
  }
  if (!result) throw Error("the section `{}` cannot be decompressed", name);
  return std::move(*result);
}

Unpacked unpack_file(Bytes file) {
  const std::string_view start = text_of(file);
  Decoder decoder = nullptr;
  if (start.starts_with("\xfd"
                        "7zXZ")) {
    decoder = from_xz;
  }
  if (start.starts_with("\x28\xb5\x2f\xfd")) decoder = from_zstd;
  if (start.starts_with("\x1f\x8b")) decoder = from_deflate<libdeflate_gzip_decompress>;
  if (decoder == nullptr) return {.bytes = file};

  // Room that is not written to costs nothing.
  for (const u64 ratio : {u64{32}, greatest_file_ratio}) {
    if (auto result = decode(decoder, file, file.size() * ratio)) return std::move(*result);
  }
  throw Error("it is damaged, or expands more than {} times", greatest_file_ratio);
}

}  // namespace perflet::binary
