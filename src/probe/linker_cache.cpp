#include "probe/linker_cache.h"

#include "base/cursor.h"
#include "base/error.h"

namespace perflet::probe {
namespace {

constexpr std::string_view magic = "glibc-ld.so.cache1.1";
constexpr size_t rest_of_header = 24;
constexpr u32 glibc_on_x86_64 = 0x303;

struct Entry {
  u32 flags;
  u32 name_offset;
  u32 path_offset;
  u32 unused;
  u64 processor_features;
};

std::string text_at(Bytes cache, u32 offset) {
  Cursor cursor(cache);
  cursor.skip(offset);
  return std::string(cursor.read_terminated_text());
}

std::vector<CachedLibrary> parse_entries(Bytes cache) {
  Cursor cursor(cache);
  cursor.skip(magic.size());
  const auto count = cursor.read<u32>();
  cursor.skip(rest_of_header);

  std::vector<CachedLibrary> libraries;
  for (u32 i = 0; i < count; ++i) {
    const auto entry = load<Entry>(cursor.take(sizeof(Entry)).data());
    if (entry.flags != glibc_on_x86_64 || entry.processor_features != 0) continue;
    libraries.push_back({text_at(cache, entry.name_offset), text_at(cache, entry.path_offset)});
  }
  return libraries;
}

}  // namespace

std::vector<CachedLibrary> parse_linker_cache(Bytes content) {
  // Before glibc 2.32, a table in an older format came first.
  const size_t start = text_of(content).find(magic);
  if (start == std::string_view::npos) return {};
  try {
    return parse_entries(content.subspan(start));
  } catch (const Error&) {
    return {};
  }
}

}  // namespace perflet::probe
