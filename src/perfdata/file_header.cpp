#include "perfdata/file_header.h"

#include <algorithm>
#include <limits>

#include "base/cursor.h"
#include "base/error.h"

namespace perflet::perfdata {
namespace {

constexpr size_t bitmap_size = feature_bitmap_words * sizeof(u64);

Extent read_extent(Cursor& in) {
  return {.offset = in.read<u64>(), .size = in.read<u64>()};
}

bool is_within(Extent extent, Bytes file) {
  return extent.offset <= file.size() && extent.size <= file.size() - extent.offset;
}

// Hands out the parts of a file. They are copied, so parts that overlap could otherwise take many
// times the file's size in memory.
class Parts {
 public:
  explicit Parts(Bytes file) : file_(file), unclaimed_(file.size()) {}

  Bytes claim(Extent extent, std::string_view what) {
    if (extent.size == 0) return {};
    if (!is_within(extent, file_)) {
      throw Error("offset {:#x}: {} runs past the end of the file", extent.offset, what);
    }
    if (extent.size > unclaimed_) {
      throw Error("offset {:#x}: {} overlaps other parts of the file", extent.offset, what);
    }
    unclaimed_ -= extent.size;
    return file_.subspan(extent.offset, extent.size);
  }

 private:
  Bytes file_;
  size_t unclaimed_;
};

std::vector<Event> read_events(Parts& parts, Extent table, u64 entry_size, ByteOrder order) {
  if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(Extent)) {
    throw Error("offset {:#x}: events cannot be {} bytes long", pipe_header_size, entry_size);
  }

  std::vector<Event> events;
  for (Cursor in(parts.claim(table, "the table of events"), order); in.remaining() >= entry_size;) {
    Event event{.attribute = Attribute::decode(in.take(entry_size - sizeof(Extent)), order)};
    Cursor ids(parts.claim(read_extent(in), "a list of event ids"), order);
    while (ids.remaining() >= sizeof(u64)) event.ids.push_back(ids.read<u64>());
    events.push_back(std::move(event));
  }
  return events;
}

template <class Word>
std::vector<Feature> features_in(Cursor bitmap) {
  std::vector<Feature> features;
  for (int first = 0; !bitmap.at_end(); first += std::numeric_limits<Word>::digits) {
    for (auto word = bitmap.read<Word>(); word != 0; word &= word - 1) {
      features.push_back(static_cast<Feature>(first + std::countr_zero(word)));
    }
  }
  return features;
}

// The bitmap is made of the writer's `long`, whose size matters if it is big-endian and is not
// recorded. Every perf stores a host name, which tells.
std::vector<Feature> listed_features(Cursor bitmap) {
  const auto has_hostname = [](const auto& features) {
    return std::ranges::binary_search(features, Feature::hostname);
  };
  const auto wide = features_in<u64>(bitmap);
  const auto narrow = features_in<u32>(bitmap);
  return !has_hostname(wide) && has_hostname(narrow) ? narrow : wide;
}

// Returns whether they were all there.
bool read_features(Bytes file, u64 table_offset, std::span<const Feature> listed, Parts& parts,
                   Header& header) {
  if (!is_within({table_offset, listed.size() * sizeof(Extent)}, file)) return false;

  Cursor table(file.subspan(table_offset), header.order);
  for (const Feature feature : listed) {
    const Extent extent = read_extent(table);
    if (!is_within(extent, file)) continue;
    const Bytes bytes = parts.claim(extent, "a feature section");
    header.features[feature].assign_range(bytes);
  }
  return header.features.size() == listed.size();
}

// Adds those that `header` lacks. See `early_features_magic`.
void read_early_features(Bytes file, u64 data_offset, Header& header) {
  constexpr size_t ending_size = 2 * sizeof(u64);
  if (data_offset > file.size()) return;

  const Bytes before = file.first(data_offset - ending_size);
  Cursor ending(file.subspan(before.size()), header.order);
  const auto size = ending.read<u64>();
  if (ending.read<u64>() != early_features_magic || size < bitmap_size || size > before.size()) {
    return;
  }
  const auto listed = features_in<u64>(Cursor(before.last(size).first(bitmap_size), header.order));
  Header early{.order = header.order};
  Parts parts(before);
  read_features(before, before.size() - size + bitmap_size, listed, parts, early);
  header.features.merge(early.features);
}

// The size of the data is 0 until the recorder has finished, but also if there are no records.
// Then the table of features stands where the first record would.
bool is_unfinished(Bytes file, Extent data, size_t feature_count, ByteOrder order) {
  if (data.size != 0) return false;
  if (feature_count == 0 || !is_within({data.offset, sizeof(Extent)}, file)) return true;

  Cursor table(file.subspan(data.offset), order);
  const Extent first = read_extent(table);
  return first.offset < data.offset + feature_count * sizeof(Extent) || !is_within(first, file);
}

}  // namespace

Signature Signature::decode(Bytes start) {
  const bool is_first_version = text_of(start).starts_with("PERFFILE");
  if (start.size() >= pipe_header_size) {
    for (const ByteOrder order : {ByteOrder::little, ByteOrder::big}) {
      Cursor in(start, order);
      const bool has_magic = in.read<u64>() == file_magic || is_first_version;
      const auto size = in.read<u64>();
      if (has_magic && (size == pipe_header_size || size == featureless_header_size ||
                        size == file_header_size)) {
        return {.order = order, .header_size = size, .version = is_first_version ? 0U : 1U};
      }
    }
  }
  throw Error("it is {}", start.empty() ? "empty" : "not a perf.data recording");
}

FileHeader FileHeader::decode(Bytes file) {
  const auto [order, header_size, version] = Signature::decode(file);
  Parts parts(file);
  Cursor in(parts.claim({0, header_size}, "the header").subspan(pipe_header_size), order);
  const auto entry_size = in.read<u64>();
  const Extent event_table = read_extent(in);
  const Extent data = read_extent(in);
  const Extent event_types = read_extent(in);
  const auto listed = listed_features(Cursor(in.take(in.at_end() ? 0 : bitmap_size), order));
  if (data.offset < header_size) throw Error("offset {:#x}: data is in the header", data.offset);

  FileHeader result{
      .header = {.order = order, .events = read_events(parts, event_table, entry_size, order)},
      .declared_data = data,
      .data = file.subspan(std::min<u64>(data.offset, file.size()))};
  if (is_within(event_types, file)) {
    const Bytes table = parts.claim(event_types, "the table of event types");
    result.header.event_types.assign_range(table);
  }

  if (!is_within(data, file)) {
    result.state = State::cut_in_data;
  } else if (is_unfinished(file, data, listed.size(), order)) {
    result.state = State::unfinished;
  } else {
    result.data = result.data.first(data.size);
    const bool is_whole = read_features(file, data.end(), listed, parts, result.header);
    result.state = is_whole ? State::whole : State::cut_in_features;
  }
  if (result.state != State::whole) read_early_features(file, data.offset, result.header);
  return result;
}

}  // namespace perflet::perfdata
