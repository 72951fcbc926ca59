#include "listing/events.h"

#include "base/log.h"
#include "kernel/event_encoding.h"
#include "kernel/perf_event.h"
#include "kernel/probe_definitions.h"

namespace perflet::listing {
namespace {

using perfdata::TracepointField;

// Some machines can count an event that they cannot sample.
bool can_sample(const std::string& name, kernel::EventCode code) {
  constexpr u64 any_period = 1'000'000;
  constexpr kernel::Place place{.tid = kernel::Place::this_thread};
  const perf_event_attr attribute{.type = code.type,
                                  .config = code.config,
                                  .sample_period = any_period,
                                  .disabled = 1,
                                  .exclude_kernel = 1,
                                  .exclude_hv = 1};

  if (kernel::PerfEvent::open(attribute, place)) return true;
  if (errno != EACCES && errno != EPERM && errno != ENOSYS) return false;
  throw kernel::open_failure(name, attribute, place);
}

void add_named_events(const Query& query, std::vector<Item>& items) {
  constexpr std::array kinds{std::pair{PERF_TYPE_HARDWARE, "hardware event"},
                             std::pair{PERF_TYPE_HW_CACHE, "cache event"},
                             std::pair{PERF_TYPE_SOFTWARE, "software event"}};
  for (const auto& [type, kind] : kinds) {
    for (const std::string& name : kernel::named_events()) {
      const std::optional<kernel::EventCode> code = kernel::find_named_event(name);
      if (code && code->type == type && query.matches(name) && can_sample(name, *code)) {
        items.push_back({name, {kind}});
      }
    }
  }
}

// Each can at least be read as a member of a group, so none is tried.
void add_pmu_events(const Query& query, std::vector<Item>& items) {
  for (const kernel::Pmu& pmu : kernel::Pmu::all()) {
    if (!kernel::reason_to_refuse(pmu).empty()) continue;

    for (const std::string& event : pmu.events()) {
      const std::string name = formatted("{}/{}/", pmu.name, event);
      if (!query.matches(name) && !query.matches(event)) continue;
      items.push_back({name, {"PMU event", pmu.read("events/" + event)}});
    }

    Item terms{pmu.name + "/TERMS/", {"PMU"}};
    for (const std::string& field : pmu.fields()) {
      terms.rows.push_back({field, pmu.read("format/" + field)});
    }
    if (!terms.rows.empty() && query.matches(terms.name)) items.push_back(std::move(terms));
  }
}

// Only the text of the format has an array's length.
std::string type_of(const TracepointField& field, std::string_view format) {
  if (!field.is_array) return field.type;
  if (field.storage != TracepointField::Storage::in_place) return field.type + "[]";
  const std::string_view from_length = cut(format, " " + field.name + "[").second;
  return formatted("{}[{}]", field.type, cut(from_length, "]").first);
}

Item describe(const kernel::Tracepoint& tracepoint, bool is_verbose) {
  Item item{tracepoint.name(), {"tracepoint"}};
  for (const TracepointField& field : tracepoint.format.fields) {
    if (field.is_common() && !is_verbose) continue;
    item.rows.push_back(
        {field.name, type_of(field, tracepoint.format_text),
         is_verbose ? formatted("offset {}, size {}", field.offset, field.size) : ""});
  }
  return item;
}

void add_tracepoints(const Query& query, std::vector<Item>& items) {
  const kernel::Tracefs tracefs;
  std::vector<std::string> names = tracefs.all_names();
  std::erase_if(names, [&](const std::string& name) {
    return name.starts_with(kernel::ProbeDefinitions::group_prefix) || !query.matches(name);
  });
  std::ranges::sort(names);

  const bool is_brief = query.settles_for_names(names.size());
  for (const std::string& name : names) {
    items.push_back(is_brief ? Item{name, {"tracepoint"}}
                             : describe(tracefs.find(name).front(), query.is_verbose));
  }
}

}  // namespace

std::vector<Item> events(const Query& query) {
  std::vector<Item> items;
  const auto try_to = [&](const auto& add, std::string_view what) {
    try {
      add(query, items);
    } catch (const Error& error) {
      if (!error.is_unavailable()) throw;
      log::warning("{} are left out: {}", what, error.what());
    }
  };
  try_to(add_named_events, "hardware and software events");
  add_pmu_events(query, items);
  try_to(add_tracepoints, "tracepoints");

  if (!items.empty()) return items;
  throw query.no_match("event").note("for functions, use -x BINARY or --kernel");
}

}  // namespace perflet::listing
