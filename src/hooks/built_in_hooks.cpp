#include "hooks/built_in_hooks.h"

#include <algorithm>
#include <cstdio>
#include <memory>

#include "base/log.h"
#include "base/text.h"
#include "base/text_buffer.h"
#include "probe/spec.h"

namespace perflet::hooks {
namespace {

constexpr std::string_view log_map = "perflet_log";

// Each map of <perflet.h> has a count of this name, followed by its own.
constexpr std::string_view dropped_prefix = "perflet_dropped_";

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
}

int print_line(void* /*context*/, void* data, size_t size) {
  const std::string_view line(static_cast<const char*>(data),
                              strnlen(static_cast<const char*>(data), size));
  print(escaped(line));
  if (line.size() + 1 >= size && !line.ends_with('\n')) print("...\n");
  return 0;
}

MutableBytes dropped_by(const MapAccess& map, const SharedState& state) {
  const MutableBytes count = state.global(std::string(dropped_prefix) + map.name());
  return count.size() == sizeof(u64) ? count : MutableBytes();
}

void warn_of_drops(const MapAccess& map, const SharedState& state) {
  const MutableBytes count = dropped_by(map, state);
  const u64 dropped = count.empty() ? 0 : load<u64>(count.data());
  if (dropped == 0) return;
  if (map.name() == log_map) {
    log::warning("{}: perflet_printf lost {}, which came faster than they could be printed",
                 state.path(), count_of(dropped, "line"));
  } else {
    log::warning(
        "{}: `{}` had no room for {}\n  --clang-opt=-DPERFLET_MAX_KEYS=N makes room for N keys",
        state.path(), map.name(), count_of(dropped, "update"));
  }
}

void print_summaries(const std::deque<SharedState>& states, SummaryFormat format) {
  std::vector<Summary> summaries;
  std::vector<std::string> names;
  for (const SharedState& state : states) {
    for (const MapAccess& map : state.maps()) {
      if (!Summary::kind_of(map)) continue;
      summaries.push_back(Summary::read(map));
      summaries.back().name = names.emplace_back(probe::unused_name(map.name(), names));
    }
  }
  if (!summaries.empty()) print(to_text(summaries, format));
  std::fflush(stdout);

  for (const SharedState& state : states) {
    for (const MapAccess& map : state.maps()) warn_of_drops(map, state);
  }
}

}  // namespace

bool needs_built_in_hooks(const scriptlet::Scriptlet& scriptlet) {
  return std::ranges::any_of(scriptlet.globals(), [](const scriptlet::GlobalPlace& global) {
    return global.name.starts_with(dropped_prefix);
  });
}

std::vector<Hook> log_hooks(const SharedState& state) {
  const MapAccess* map = state.find_map(log_map);
  if (map == nullptr || map->map().fd < 0) return {};

  const std::shared_ptr<ring_buffer> ring(
      ring_buffer__new(map->map().fd, print_line, nullptr, nullptr), ring_buffer__free);
  if (!ring) throw Error::system("cannot read what perflet_printf prints");
  const auto drain = [ring](const Occasion&) -> s64 {
    return std::min(ring_buffer__consume(ring.get()), 0);
  };
  const std::string description = state.path() + ": the printing of its log";
  return {{Point::poll, description, drain, true}, {Point::record_end, description, drain, true}};
}

std::vector<Hook> summary_hooks(const std::deque<SharedState>& states, SummaryFormat format) {
  const bool is_needed = std::ranges::any_of(states, [](const SharedState& state) {
    return std::ranges::any_of(
        state.maps(), [&](const MapAccess& map) { return !dropped_by(map, state).empty(); });
  });
  if (!is_needed) return {};
  return {{Point::record_end, "the printing of summaries",
           [&states, format](const Occasion&) {
             print_summaries(states, format);
             return 0;
           },
           true}};
}

}  // namespace perflet::hooks
