#include "report/report.h"

#include "base/log.h"
#include "report/thread_tables.h"
#include "stacks/waits.h"

namespace perflet::report {
namespace {

using perfdata::Event;

bool has_stacks(const Event& event) {
  return event.attribute.samples(PERF_SAMPLE_CALLCHAIN);
}

// A recorder adds a dummy event of its own to any others.
bool is_tracepoint_or_dummy(const Event& event) {
  const perf_event_attr& attribute = event.attribute;
  return attribute.type == PERF_TYPE_TRACEPOINT ||
         (attribute.type == PERF_TYPE_SOFTWARE && attribute.config == PERF_COUNT_SW_DUMMY);
}

bool selects_waits(const perfdata::Header& header, const stacks::Selection& selection) {
  return std::ranges::any_of(header.events, [&](const Event& event) {
    return stacks::is_wait_event(event.name) && selection.keeps_event(event.name);
  });
}

void fill_in_defaults(const perfdata::Header& header, Options& options) {
  if (options.keys.empty()) {
    const bool has_only_tracepoints = std::ranges::all_of(header.events, is_tracepoint_or_dummy);
    options.keys = {SortKey::parse("comm"), SortKey::parse("dso"), SortKey::parse("sym")};
    options.keys[0].is_only_for_events = true;
    if (has_only_tracepoints && options.distribution.empty() && options.samples.weight.empty()) {
      options.keys = {SortKey::parse("trace")};
    }
  }

  // A caller's row has all the states of its callees.
  const bool has_waits =
      options.samples.weight.empty() && selects_waits(header, options.samples.selection);
  if (has_waits && !(options.has_chosen_children && options.counts_children)) {
    options.counts_children = false;
    options.keys.insert(options.keys.begin(), {SortKey::Kind::state, "State"});
  }
  if (std::ranges::none_of(header.events, has_stacks)) {
    options.counts_children = false;
    options.graph.style = GraphOptions::Style::none;
  }
  options.samples.tells_unmapped_apart = true;
  options.samples.ignores_stacks = !has_waits && options.samples.functions.empty() &&
                                   !options.counts_children &&
                                   options.graph.style == GraphOptions::Style::none;
}

// As in perf, other tasks' samples are read, since they count for the whole.
void postpone_choice_of_tasks(const perfdata::Header& header, Options& options) {
  stacks::Selection& selection = options.samples.selection;
  selection = selection.fitted_to(header);
  options.tasks = {.pids = std::exchange(selection.pids, {}),
                   .tids = std::exchange(selection.tids, {}),
                   .comms = std::exchange(selection.comms, {})};
}

stacks::Detail detail_for(const Options& options) {
  if (sorts_by_source(options) || options.graph.key != GraphOptions::Key::function) {
    return stacks::Detail::inlined_calls_and_lines;
  }
  return options.samples.ignores_stacks ? stacks::Detail::symbol : stacks::Detail::inlined_calls;
}

}  // namespace

void print_report(perfdata::Reader& reader, Options options,
                  const std::function<void(std::string_view)>& write) {
  postpone_choice_of_tasks(reader.header(), options);
  fill_in_defaults(reader.header(), options);
  SampleKeys sample_keys(reader.header(), options);
  const stacks::SampleVisitor visitor = sample_keys.visitor();
  options.samples.merges_samples = !visitor;
  stacks::Profile profile = read_profile(reader, options.samples, detail_for(options), visitor);

  std::optional<WaitBlame> waits;
  if (auto time = stacks::WallTime::of(profile, options.tasks)) {
    sample_keys.split_by_thread(waits.emplace(profile, std::move(*time), options.counts_children));
  }
  const FrameKeys frame_keys(profile, options);
  const Tally tally(profile, sample_keys, frame_keys, options);
  if (tally.rows().empty()) {
    const bool selects = !profile.samples.empty() || !options.samples.selection.is_everything() ||
                         !options.samples.functions.empty();
    return log::warning("{} has no samples{}", reader.container().name,
                        selects ? " that match the selection" : "");
  }

  const Findings findings{profile, sample_keys, frame_keys, tally, options};
  Workers workers(options.samples.jobs);

  if (options.has_headings) {
    write(formatted("#\n# Total Lost Samples: {}\n#\n", profile.lost_count));
  }
  if (waits) print_thread_tables(findings, waits->time(), workers, write);
  for (u32 event = 0; event < profile.events.size(); ++event) {
    const Subject subject{
        .table = event,
        .event = event,
        .whole = {profile.events[event].total_period, profile.events[event].sample_count},
        .least_percent = options.least_percent.value_or(0),
        .has_graphs = has_stacks(reader.header().events[event])};
    print_table(findings, subject, workers, write);
  }
}

}  // namespace perflet::report
