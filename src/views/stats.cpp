#include "views/stats.h"

#include <array>

#include "base/text_buffer.h"
#include "perfdata/sample_decoder.h"
#include "perfdata/side_band.h"

namespace perflet::views {
namespace {

using perfdata::RecordType;

struct EventCounts {
  u64 samples = 0;
  u64 lost = 0;
  u64 dropped_by_filter = 0;
};

struct Counts {
  EventCounts& of(u32 event) {
    if (event >= by_event.size()) by_event.resize(event + 1);
    return by_event[event];
  }

  u64 total = 0;
  std::array<u64, 128> by_type{};
  std::vector<EventCounts> by_event;
};

Counts count(perfdata::Reader& reader) {
  Counts counts;
  perfdata::SampleDecoder decoder(reader);
  const auto count_sample = [&](u32 event, const auto&) { ++counts.of(event).samples; };
  const auto count_record = [&](const perfdata::Entry& entry) {
    const u32 type = std::to_underlying(entry.record.type());
    ++counts.total;
    if (type < counts.by_type.size()) ++counts.by_type[type];

    decoder.decode(entry, count_sample);
    if (entry.record.type() == RecordType::lost_samples &&
        entry.event != perfdata::Entry::no_event) {
      const auto lost = perfdata::LostSamples::decode(entry.record);
      EventCounts& event = counts.of(entry.event);
      (lost.is_by_filter ? event.dropped_by_filter : event.lost) += lost.count;
    }
  };

  while (reader.read(count_record)) {
  }
  decoder.finish(count_sample);
  return counts;
}

std::string row(std::string_view name, u64 count) {
  return formatted("{:>20} events: {:10}", name, count);
}

std::string by_type_text(const Counts& counts) {
  std::string text = counts.total != 0 ? row("TOTAL", counts.total) + "\n" : "";
  u64 unknown = counts.total;
  const auto add = [&](std::string_view name, u64 count) {
    if (name.empty() || count == 0) return;
    const double share = 100.0 * static_cast<double>(count) / static_cast<double>(counts.total);
    text += formatted("{}  ({:4.1f}%)\n", row(name, count), share);
    unknown -= count;
  };

  for (u32 type = 0; type < counts.by_type.size(); ++type) {
    add(name_of(RecordType{type}), counts.by_type[type]);
  }
  add("UNKNOWN", unknown);
  return text;
}

std::string event_text(std::string_view name, const EventCounts& counts) {
  std::string rows;
  if (counts.samples != 0) rows += row("SAMPLE", counts.samples) + "\n";
  if (counts.lost != 0) rows += row("LOST_SAMPLES", counts.lost) + "\n";
  if (counts.dropped_by_filter != 0) {
    rows += row("LOST_SAMPLES (BPF)", counts.dropped_by_filter) + "\n";
  }
  return rows.empty() ? "" : formatted("{} stats:\n{}", escaped(name), rows);
}

}  // namespace

std::string stats_text(perfdata::Reader& reader) {
  const Counts counts = count(reader);
  const perfdata::Header& header = reader.header();

  std::string text = "\nAggregated stats:";
  if (header.features.contains(perfdata::Feature::auxtrace)) {
    text += " (excludes AUX area (e.g. instruction trace) decoded / synthesized events)";
  }
  text += "\n" + by_type_text(counts);
  for (size_t event = 0; event < counts.by_event.size(); ++event) {
    text += event_text(header.events[event].name, counts.by_event[event]);
  }
  return text;
}

}  // namespace perflet::views
