#include "perfdata/header_records.h"

#include "base/error.h"
#include "perfdata/event_names.h"
#include "perfdata/file_layout.h"

namespace perflet::perfdata {
namespace {

constexpr u64 cost_of_a_part = 512;

u64 cost_of_applying(Feature feature, const Header& header) {
  const auto found = header.features.find(feature);
  return found != header.features.end() ? found->second.size() + header.events.size() : 0;
}

u64 add_event(Cursor in, Header& header, EventIndex& index) {
  Cursor start = in;
  start.skip(offsetof(perf_event_attr, size));
  const u32 length = std::max<u32>(start.read<u32>(), PERF_ATTR_SIZE_VER0);

  Event event{.attribute = Attribute::decode(in.take(length), in.order())};
  event.name = generic_name(event.attribute);
  while (in.remaining() >= sizeof(u64)) event.ids.push_back(in.read<u64>());
  header.events.push_back(std::move(event));
  index.update(header);
  return cost_of_applying(Feature::group_descriptions, header);
}

u64 set_feature(Feature feature, Bytes body, Header& header, EventIndex& index) {
  header.features[feature].assign_range(body);
  if (feature == Feature::group_descriptions) {
    index.update(header);
    return header.events.size();
  }
  if (feature != Feature::event_descriptions && feature != Feature::tracing_data) return 0;

  name_events(header);
  return cost_of_applying(Feature::event_descriptions, header) +
         cost_of_applying(Feature::tracing_data, header);
}

u64 add_feature(Cursor in, Header& header, EventIndex& index) {
  const auto number = in.read<u64>();

  // The last record is empty, and has the first number that its writer did not know. Pipes have
  // carried features since a time when that was this one.
  constexpr u64 first_end_marker = std::to_underlying(Feature::sample_time);
  if ((in.at_end() && number >= first_end_marker) || number > std::numeric_limits<u8>::max()) {
    return 0;
  }
  return set_feature(static_cast<Feature>(number), in.rest(), header, index);
}

// simpleperf keeps the data inside the record.
Bytes tracing_data_of(const Entry& entry) {
  Cursor in = entry.record.body();
  const auto size = in.read<u32>();
  if (entry.payload_size == 0) return in.take(size);

  const u32 padding = in.remaining() >= sizeof(u32) ? in.read<u32>() : 0;
  return entry.payload().first(padding < std::min<size_t>(size, sizeof(u64)) ? size - padding
                                                                             : size);
}

void add_event_type(Cursor in, Header& header) {
  ByteWriter type(in.order());
  type.write<u64>(in.read<u64>());
  type.write_text(in.read_text(in.remaining()), Header::event_type_name_size);
  header.event_types.append_range(type.bytes());
}

void add_build_id(const Record& record, Header& header) {
  const bool was_typed = (record.misc() & perflet_mark) != 0;
  ByteWriter entry(record.order());
  entry.write<u32>(was_typed ? std::to_underlying(record.type()) : 0);
  entry.write<u16>(record.misc() & ~perflet_mark);
  entry.write<u16>(record.size());
  entry.write_bytes(record.body().rest());
  header.features[Feature::build_id].append_range(entry.bytes());
}

u64 update_event(Cursor in, Header& header, EventIndex& index) {
  const auto kind = in.read<u64>();
  const u32 event = index.event_of(in.read<u64>());
  if (kind == foreign_section_update) {
    const auto feature = static_cast<Feature>(in.read<u64>());
    return set_feature(feature, in.rest(), header, index);
  }
  if (kind == name_update && event < header.events.size()) {
    header.events[event].name = in.read_text(in.remaining());
  }
  return 0;
}

// For the descriptors that simpleperf opens after it has written its header.
void add_ids(Cursor in, Header& header, EventIndex& index) {
  for (auto count = in.read<u64>(); count > 0; --count) {
    const auto event = in.read<u64>();
    const auto id = in.read<u64>();
    if (event >= header.events.size()) throw Error("there is no event {}", event);
    header.events[event].ids.push_back(id);
    index.add_id(id, event);
  }
}

}  // namespace

bool is_header_record(const Record& record) {
  const RecordType type = record.type();
  if (type == RecordType::event_update) return (record.misc() & perflet_mark) != 0;
  return type == RecordType::attribute || type == RecordType::event_type ||
         type == RecordType::feature || type == RecordType::tracing_data ||
         type == RecordType::build_id;
}

u64 absorb(const Entry& entry, Header& header, EventIndex& index) {
  const u64 kept = entry.bytes().size() + cost_of_a_part;
  switch (entry.record.type()) {
    case RecordType::attribute:
      return kept + add_event(entry.record.body(), header, index);
    case RecordType::event_type:
      add_event_type(entry.record.body(), header);
      return kept;
    case RecordType::build_id:
      add_build_id(entry.record, header);
      return kept;
    case RecordType::feature:
      return kept + add_feature(entry.record.body(), header, index);
    case RecordType::tracing_data:
    case RecordType::simpleperf_tracing_data:
      return kept + set_feature(Feature::tracing_data, tracing_data_of(entry), header, index);
    case RecordType::event_update:
      return kept + update_event(entry.record.body(), header, index);
    case RecordType::simpleperf_event_ids:
      add_ids(entry.record.body(), header, index);
      return kept;
    default:
      return 0;
  }
}

}  // namespace perflet::perfdata
