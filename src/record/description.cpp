#include "record/description.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/version.h"
#include "inject/chain_conversion.h"
#include "kernel/machine.h"
#include "record/attributes.h"
#include "record/event_groups.h"
#include "record/mapped_files.h"
#include "record/thread_totals.h"
#include "record/waits.h"

namespace perflet::record {
namespace {

using perfdata::Header;

perfdata::CommandLine own_command_line() {
  const std::string text = read_file("/proc/self/cmdline");
  perfdata::CommandLine line;
  for (size_t at = 0; at < text.size(); at += line.words.back().size() + 1) {
    line.words.emplace_back(&text[at]);
  }
  return line;
}

// The sections that do not depend on what is recorded.
Header describe_surroundings(const Plan& plan) {
  Header header = kernel::describe_machine();
  header.set(perfdata::Version{formatted("perflet-{}", version())});
  header.set(own_command_line());
  if (plan.has_tracepoints()) header.set(plan.tracing_data());
  if (plan.options().stores_build_ids) header.set(build_ids_of_kernel());

  const clockid_t clock = plan.options().clock;
  timespec resolution{};
  clock_getres(clock, &resolution);
  header.set(perfdata::ClockResolution{nanoseconds(resolution)});
  header.set(perfdata::ClockData{static_cast<u32>(clock), now(CLOCK_REALTIME), now(clock)});
  return header;
}

void add_ids(const OpenEvents::Source& source, perfdata::Event& event) {
  for (const auto& descriptor : source.descriptors) event.ids.push_back(descriptor.id);
}

}  // namespace

Description::Description(const Plan& plan)
    : plan_(plan),
      surroundings_(std::async(std::launch::async, describe_surroundings, std::cref(plan))) {}

void Description::add_events(const OpenEvents& events, const scriptlet::Installation& scriptlets) {
  incoming_ = surroundings_.get();
  for (size_t index = 0; index < plan_.events().size(); ++index) {
    const OpenEvents::Source& source = events.source(index);
    perfdata::Event& event = incoming_.events.emplace_back(
        perfdata::Event{.attribute = source.attribute, .name = source.name});
    add_ids(source, event);
    add_ids(events.twin(index), event);
    add_ids(events.relief(index), event);

    const std::optional<size_t> site = plan_.events()[index].site;
    if (site) event.ids.push_back(scriptlets.id_of(*site));
    if (site == 0) {
      add_ids(events.output(), event);
      add_ids(events.shallow_output(), event);
    }
  }
  if (plan_.waits()) add_ids(events.switches(), incoming_.events[plan_.waits()->wakeups]);
  add_ids(events.tracking(), incoming_.events[0]);
  add_tracking(plan_.options(), incoming_.events[0].attribute);
  if (auto described = describe_groups(plan_.events()); !described.groups.empty()) {
    incoming_.set(std::move(described));
  }

  stored_ = incoming_;
  ThreadTotals::describe(stored_);
  if (plan_.options().unwinds()) inject::ChainConversion::describe(stored_);
  if (plan_.waits()) Waits::describe(*plan_.waits(), stored_);
  stored_.set(perfdata::EventDescriptions{stored_.events});
}

}  // namespace perflet::record
