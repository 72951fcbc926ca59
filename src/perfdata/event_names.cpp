#include "perfdata/event_names.h"

#include <linux/hw_breakpoint.h>

#include "base/error.h"
#include "base/text.h"
#include "perfdata/features.h"
#include "perfdata/generic_events.h"
#include "perfdata/tracepoint_format.h"

namespace perflet::perfdata {
namespace {

constexpr std::string_view unknown_tracepoint = "unknown tracepoint";

std::string name_in(std::span<const char* const> names, u64 index, const char* otherwise) {
  return std::string(index < names.size() ? cut(names[index], " ").first : otherwise);
}

std::string cache_name(u64 config) {
  const bool is_miss = (config >> 16 & 0xff) == PERF_COUNT_HW_CACHE_RESULT_MISS;
  return name_in(caches, config & 0xff, "unknown-cache") + "-" +
         name_in(is_miss ? cache_misses : cache_accesses, config >> 8 & 0xff, "unknown");
}

std::string breakpoint_name(const perf_event_attr& attribute) {
  const auto letter = [&](u32 access, const char* text) {
    return (attribute.bp_type & access) != 0 ? text : "";
  };
  return formatted("mem:{:#x}:{}{}{}", attribute.bp_addr, letter(HW_BREAKPOINT_R, "r"),
                   letter(HW_BREAKPOINT_W, "w"), letter(HW_BREAKPOINT_X, "x"));
}

std::string modifiers(const perf_event_attr& attribute) {
  std::string letters;
  const bool excludes_a_level =
      attribute.exclude_kernel || attribute.exclude_user || attribute.exclude_hv;
  if (excludes_a_level) {
    if (!attribute.exclude_kernel) letters += 'k';
    if (!attribute.exclude_user) letters += 'u';
    if (!attribute.exclude_hv) letters += 'h';
  }
  letters.append(attribute.precise_ip, 'p');

  // perf leaves guests out of a bare event but not out of one with modifiers, so it is the
  // opposite that takes a letter.
  const bool has_modifiers = excludes_a_level || attribute.precise_ip != 0;
  if (attribute.exclude_host || attribute.exclude_guest == has_modifiers) {
    if (!attribute.exclude_host) letters += 'H';
    if (!attribute.exclude_guest) letters += 'G';
  }
  return letters.empty() ? "" : ":" + letters;
}

// Descriptions are matched by their first id. Those without ids can only be matched by place.
void name_from_descriptions(Header& header) {
  const auto descriptions = header.get<EventDescriptions>();
  if (!descriptions) return;

  std::map<u64, const Event*> by_id;
  for (const Event& event : descriptions->events) {
    if (!event.ids.empty()) by_id.emplace(event.ids[0], &event);
  }
  for (size_t i = 0; i < header.events.size(); ++i) {
    Event& event = header.events[i];
    if (!event.ids.empty() && by_id.contains(event.ids[0])) {
      event.name = by_id[event.ids[0]]->name;
    } else if (event.ids.empty() && descriptions->events.size() == header.events.size()) {
      event.name = descriptions->events[i].name;
    }
  }
}

}  // namespace

std::string generic_name(const perf_event_attr& attribute) {
  const u64 config = attribute.config;
  switch (attribute.type) {
    case PERF_TYPE_HARDWARE:
      return name_in(hardware_events, config & PERF_HW_EVENT_MASK, "unknown-hardware") +
             modifiers(attribute);
    case PERF_TYPE_SOFTWARE:
      return name_in(software_events, config, "unknown-software") + modifiers(attribute);
    case PERF_TYPE_TRACEPOINT:
      return std::string(unknown_tracepoint);
    case PERF_TYPE_HW_CACHE:
      return cache_name(config) + modifiers(attribute);
    case PERF_TYPE_RAW:
      return formatted("raw {:#x}{}", config, modifiers(attribute));
    case PERF_TYPE_BREAKPOINT:
      return breakpoint_name(attribute) + modifiers(attribute);
    default:
      return formatted("unknown attr type: {}", attribute.type);
  }
}

void name_events(Header& header) {
  name_from_descriptions(header);

  std::optional<std::map<u64, std::string>> tracepoints;
  for (Event& event : header.events) {
    if (event.name.empty()) event.name = generic_name(event.attribute);
    if (event.name != unknown_tracepoint) continue;

    if (!tracepoints) tracepoints = tracepoint_names(header);
    const auto found = tracepoints->find(event.attribute.config);
    if (found != tracepoints->end()) event.name = found->second;
  }
}

std::map<u64, std::string> tracepoint_names(const Header& header) {
  std::map<u64, std::string> names;
  for (const auto& [id, it] : tracepoints_in(header.get<TracingData>().value_or(TracingData{}))) {
    names[id] = it.system + ":" + it.format.name;
  }
  return names;
}

}  // namespace perflet::perfdata
