#include "kernel/named_events.h"

#include <linux/perf_event.h>

#include <map>

#include "base/format.h"
#include "base/text.h"
#include "perfdata/generic_events.h"

namespace perflet::kernel {
namespace {

using namespace perfdata;
using Table = std::map<std::string, EventCode, std::less<>>;

void add_events(Table& table, u32 type, std::span<const char* const> events) {
  for (u64 config = 0; config < events.size(); ++config) {
    for (const auto alias : split(events[config], " ")) {
      table.emplace(alias, EventCode{type, config});
    }
  }
}

void add_cache_events(Table& table) {
  constexpr u64 miss = u64{PERF_COUNT_HW_CACHE_RESULT_MISS} << 16;
  for (u64 cache = 0; cache < caches.size(); ++cache) {
    for (u64 operation = 0; operation < cache_accesses.size(); ++operation) {
      const u64 config = cache | operation << 8;
      table[formatted("{}-{}", caches[cache], cache_accesses[operation])] = {PERF_TYPE_HW_CACHE,
                                                                             config};
      table[formatted("{}-{}", caches[cache], cache_misses[operation])] = {PERF_TYPE_HW_CACHE,
                                                                           config | miss};
    }
  }
}

const Table& all_events() {
  static const Table events = [] {
    Table table;
    add_events(table, PERF_TYPE_HARDWARE, hardware_events);
    add_events(table, PERF_TYPE_SOFTWARE, software_events);
    add_cache_events(table);
    return table;
  }();
  return events;
}

}  // namespace

std::optional<EventCode> find_named_event(std::string_view name) {
  const auto found = all_events().find(name);
  if (found != all_events().end()) return found->second;

  // Nobody who types this word means the counter 0xead.
  if (name == "read" || !remove_prefix(name, "r")) return std::nullopt;
  const auto number = parse_integer<u64>(name, 16);
  return number ? std::optional(EventCode{PERF_TYPE_RAW, *number}) : std::nullopt;
}

std::vector<std::string> named_events() {
  std::vector<std::string> names;
  for (const auto& [name, code] : all_events()) names.push_back(name);
  return names;
}

}  // namespace perflet::kernel
