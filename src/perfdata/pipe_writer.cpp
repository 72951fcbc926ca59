#include "perfdata/pipe_writer.h"

#include <algorithm>

#include "base/error.h"
#include "perfdata/file_layout.h"
#include "perfdata/record_buffer.h"

namespace perflet::perfdata {
namespace {

constexpr size_t largest_body = Record::largest_size - Record::header_size;

// The number of the empty record that ends the features: the first that perf 6 does not know.
constexpr u64 end_of_features = 32;

Bytes added_to(Bytes before, Bytes now) {
  return now.subspan(std::min(before.size(), now.size()));
}

void add_build_ids(ByteWriter& out, Cursor entries) try {
  while (!entries.at_end()) {
    const bool is_typed = entries.read<u32>() != 0;
    const auto misc = entries.read<u16>();
    const Bytes body = entries.take(entries.read<u16>() - Record::header_size);
    write_record_header(out, RecordType::build_id, body.size(),
                        misc | (is_typed ? perflet_mark : 0));
    out.write_bytes(body);
  }
} catch (const Error& error) {
  throw error.within("the section of build ids");
}

}  // namespace

Buffer PipeWriter::records_for(const BuildIds& ids, ByteOrder order) {
  Header header{.order = order};
  header.set(ids);
  ByteWriter out(order);
  add_build_ids(out, Cursor(header.features[Feature::build_id], order));
  return out.release();
}

std::string_view PipeWriter::obstacle_to(Feature feature, Bytes section) {
  if (feature == Feature::auxtrace) {
    return "it holds file offsets, and a rewrite to a file restores it";
  }

  const bool has_own_records = feature == Feature::tracing_data || feature == Feature::build_id;
  const bool is_foreign = std::to_underlying(feature) >= first_foreign_feature;
  if (!has_own_records && (is_foreign ? 3 : 1) * sizeof(u64) + section.size() > largest_body) {
    return "it is larger than a record's 64 kB";
  }
  const bool may_be_empty = is_foreign || feature == Feature::build_id ||
                            feature == Feature::branch_stack || feature == Feature::stat;
  return section.empty() && !may_be_empty ? "it is empty, which perf takes for damage" : "";
}

PipeWriter::PipeWriter(OutputFile& file, const Header& header) : file_(file), out_(header.order) {
  out_.write<u64>(file_magic);
  out_.write<u64>(pipe_header_size);
  update(header);
  if (header.features.empty()) return;

  add_feature(end_of_features, {});
  append(out_.release());
}

void PipeWriter::append(Bytes records) {
  file_.write(records);
  size_ += records.size();
}

void PipeWriter::update(const Header& header) {
  for (size_t event = sent_.events.size(); event < header.events.size(); ++event) {
    add_event(header.events[event]);
  }
  add_event_types(Cursor(added_to(sent_.event_types, header.event_types), header.order));

  for (const auto& [feature, section] : header.features) {
    const auto sent = sent_.features.find(feature);
    const bool is_new = sent == sent_.features.end();
    if ((!is_new && sent->second == section) || !obstacle_to(feature, section).empty()) continue;

    if (feature == Feature::tracing_data) {
      add_tracing_data(section);
    } else if (feature == Feature::build_id && !section.empty()) {
      add_build_ids(out_, Cursor(section, header.order));
    } else if (std::to_underlying(feature) >= first_foreign_feature) {
      add_foreign_section(feature, section);
    } else {
      add_feature(std::to_underlying(feature), section);
    }
  }
  add_names(header);
  append(out_.release());
  sent_ = header;
}

void PipeWriter::add_event(const Event& event) {
  // perf copies as much as its own attribute is long, and would take the ids for fields.
  constexpr size_t longest_in_any_perf = 144;

  const size_t length = std::max(event.attribute.shortest_length(), longest_in_any_perf);
  const size_t size = length + event.ids.size() * sizeof(u64);
  if (size > largest_body) {
    throw Error("a pipe cannot carry the {} ids of the event {}", event.ids.size(), event.name)
        .note("write to a file instead");
  }
  write_record_header(out_, RecordType::attribute, size);
  event.attribute.encode(out_, length);
  for (const u64 id : event.ids) out_.write<u64>(id);
}

// In a pipe, perf takes names from these records and not from the events' descriptions.
void PipeWriter::add_names(const Header& header) {
  constexpr size_t longest_name = 4096;
  if (!header.features.contains(Feature::event_descriptions)) return;

  for (size_t index = sent_.events.size(); index < header.events.size(); ++index) {
    const Event& event = header.events[index];
    if (event.ids.empty() && index > 0) continue;

    const size_t size = round_up(std::min(event.name.size(), longest_name) + 1, sizeof(u64));
    begin_update(name_update, event.ids.empty() ? 0 : event.ids.front(), size);
    out_.write_text(event.name, size);
  }
}

void PipeWriter::add_foreign_section(Feature feature, Bytes section) {
  begin_update(foreign_section_update, 0, sizeof(u64) + section.size());
  out_.write<u64>(std::to_underlying(feature));
  out_.write_bytes(section);
}

void PipeWriter::begin_update(u64 kind, u64 id, size_t size) {
  write_record_header(out_, RecordType::event_update, sizeof kind + sizeof id + size, perflet_mark);
  out_.write<u64>(kind);
  out_.write<u64>(id);
}

void PipeWriter::add_event_types(Cursor types) {
  constexpr size_t size = sizeof(u64) + Header::event_type_name_size;
  while (types.remaining() >= size) {
    write_record_header(out_, RecordType::event_type, size);
    out_.write_bytes(types.take(size));
  }
}

// Not padded, since a reader could not tell the padding from the section.
void PipeWriter::add_feature(u64 number, Bytes section) {
  write_record_header(out_, RecordType::feature, sizeof number + section.size());
  out_.write<u64>(number);
  out_.write_bytes(section);
}

void PipeWriter::add_tracing_data(Bytes section) {
  const size_t padding = round_up(section.size(), sizeof(u64)) - section.size();
  write_record_header(out_, RecordType::tracing_data, 2 * sizeof(u32));
  out_.write<u32>(section.size() + padding);
  out_.write<u32>(padding);
  out_.write_bytes(section);
  out_.write_zeros(padding);
}

}  // namespace perflet::perfdata
