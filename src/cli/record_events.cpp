#include <filesystem>
#include <map>
#include <ranges>

#include "cli/record.h"

namespace perflet::cli {
namespace {

using record::CallGraph;

void add_events(const std::string& text, RecordSettings& settings) {
  settings.latest_events = settings.events.size();
  const auto is_file = [](const std::string& path) {
    std::error_code unreadable;
    return std::filesystem::is_regular_file(path, unreadable);
  };
  for (kernel::EventRequest& event : kernel::parse_events(text, is_file)) {
    if (event.kind == kernel::EventRequest::Kind::scriptlet) {
      event.name = find_scriptlet(event.name);
    }
    settings.events.push_back(std::move(event));
  }
}

void add_filter(const std::string& filter, RecordSettings& settings) {
  if (settings.events.empty()) throw Error::usage("it must follow the -e that it applies to");
  for (kernel::EventRequest& event : std::span(settings.events).subspan(settings.latest_events)) {
    event.filter = event.filter.empty() ? filter : formatted("({}) && ({})", event.filter, filter);
  }
}

record::CallGraph parse_call_graph(std::string_view text) {
  using enum record::CallGraph::Method;
  if (text == "fp") return {frame_pointers};
  if (text == "lbr") return {lbr};
  if (text == "dwarf") return {dwarf, CallGraph::usual_stack};
  if (remove_prefix(text, "fp,")) {
    return {frame_pointers, 0, CallGraph::checked_depth(positive_number<u32>(text))};
  }
  if (remove_prefix(text, "dwarf,")) {
    return {dwarf, CallGraph::checked_stack_size(positive_number<u32>(text))};
  }
  throw Error::usage("`{}` is not fp, dwarf or lbr, nor fp,FRAMES or dwarf,SIZE", text);
}

// As for perf, the names go to the events in turn, but a lone one to all so far.
void add_cgroups(std::string_view names, RecordSettings& settings) {
  if (names.empty()) throw Error::usage("the list is empty");
  settings.all_cpus = true;
  if (settings.events.empty() && settings.cgroup.empty() && !names.contains(',')) {
    settings.cgroup = names;
    return;
  }

  for (const auto name : std::views::split(names, ',')) {
    if (settings.cgroup_count == settings.events.size()) {
      throw Error::usage("there are more cgroups than earlier events");
    }
    settings.events[settings.cgroup_count++].cgroup.assign(name.begin(), name.end());
  }
  if (settings.cgroup_count > 1) return;
  for (kernel::EventRequest& event : settings.events) event.cgroup = names;
}

// A user in a container often has a number and no name.
uid_t parse_uid(const std::string& text) {
  const auto number = parse_integer<uid_t>(text);
  return number ? *number : User::find(text).uid;
}

auto choose(record::Side& setting, record::Side side) {
  return [&setting, side](const std::string&) {
    if (setting != record::Side::both && setting != side) {
      throw Error::usage("only one of user space and the kernel can be chosen");
    }
    setting = side;
  };
}

void add_targets(std::string_view text, std::vector<pid_t>& ids) {
  for (const std::string_view item : items_of(text)) {
    // pidof puts spaces between them.
    for (const std::string_view id : split(item, " ")) ids.push_back(positive_number<pid_t>(id));
  }
}

void add_switching_events(const std::string& text, RecordSettings& settings) {
  add_events(text, settings);
  for (kernel::EventRequest& event : std::span(settings.events).subspan(settings.latest_events)) {
    event.switches_output = true;
  }
  settings.switching.is_wanted = settings.switching.on_signal = true;
}

// The names are perf's, with or without "CLOCK_", in any case.
clockid_t parse_clock(std::string text) {
  static const std::map<std::string_view, clockid_t> clocks{{"monotonic", CLOCK_MONOTONIC},
                                                            {"mono", CLOCK_MONOTONIC},
                                                            {"monotonic_raw", CLOCK_MONOTONIC_RAW},
                                                            {"raw", CLOCK_MONOTONIC_RAW},
                                                            {"realtime", CLOCK_REALTIME},
                                                            {"real", CLOCK_REALTIME},
                                                            {"boottime", CLOCK_BOOTTIME},
                                                            {"boot", CLOCK_BOOTTIME},
                                                            {"tai", CLOCK_TAI}};

  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  std::string_view name = text;
  remove_prefix(name, "clock_");
  for (const auto& [known, clock] : clocks) {
    if (name == known || parse_integer<clockid_t>(name) == clock) return clock;
  }
  throw Error::usage("`{}` is not monotonic, monotonic_raw, realtime, boottime or tai", text);
}

std::vector<Option> sampling_options(RecordSettings& s) {
  return {
      {'e', "event", "EVENTS", "Record these events or probes, or what FILE.c or FILE.o keeps",
       [&](Text text) { add_events(text, s); }},
      {0, "filter", "FILTER", "Filter the preceding tracepoints or probes in the kernel",
       [&](Text text) { add_filter(text, s); }},
      {'F', "freq", "HZ", "Sample this often, or at `max` (default: 4000, and 999 with -g)",
       [&](Text text) {
         // 0x passes "-F 1000" as one word.
         s.frequency =
             text == "max" ? RecordSettings::highest_frequency : positive_number<s64>(trim(text));
       }},
      {0, "strict-freq", "", "Fail if the kernel does not allow the frequency",
       set(s.is_frequency_strict)},
      {'c', "count", "N", "Sample one in every N events",
       [&](Text text) { s.period = positive_number<s64>(text); }},
      {0, "all-user", "", "Sample only in user space", choose(s.sampled_side, record::Side::user)},
      {0, "all-kernel", "", "Sample only in the kernel",
       choose(s.sampled_side, record::Side::kernel)},
      {0, "off-cpu", "", "Record each wait too, with its stack and length", set(s.records_waits)},
      {'k', "clockid", "CLOCK", "Time records by this clock (default: monotonic)",
       [&](Text text) { s.clock = parse_clock(text); },
       "monotonic monotonic_raw realtime boottime tai"},
      {0, "vmlinux", "FILE", "For probes, read the kernel's lines and locals from this image",
       assign(s.vmlinux)},
      {0, "switch-output-event", "EVENTS",
       "Record these events too, and start the next file after each of their samples",
       [&](Text text) { add_switching_events(text, s); }},
  };
}

std::vector<Option> stack_options(RecordSettings& s) {
  return {
      {'g', "unwind", "", "Record whole call stacks, with no need for frame pointers",
       [&](Text) {
         if (s.call_graph.method == record::CallGraph::Method::none) {
           s.call_graph = record::CallGraph::unwinding();
         }
       }},
      {0, "call-graph", "METHOD",
       "Record stacks as perf does: `fp[,FRAMES]`, `dwarf[,BYTES]` or `lbr`",
       [&](Text text) { s.call_graph = parse_call_graph(text); }, "fp dwarf lbr"},
      {0, "user-callchains", "", "Keep only the user's part of each stack",
       choose(s.stack_side, record::Side::user)},
      {0, "kernel-callchains", "", "Keep only the kernel's part of each stack",
       choose(s.stack_side, record::Side::kernel)},
  };
}

std::vector<Option> target_options(RecordSettings& s) {
  return {
      {'p', "pid", "PIDS", "Record these running processes",
       [&](Text text) { add_targets(text, s.pids); }},
      {'t', "tid", "TIDS", "Record just these running threads",
       [&](Text text) { add_targets(text, s.tids); }},
      {'u', "uid", "USER", "Record this user's running processes",
       [&](Text text) { s.uid = parse_uid(text); }},
      {'G', "cgroup", "CGROUPS", "Record the preceding events, or all, in these cgroups",
       [&](Text text) { add_cgroups(text, s); }},
      {'a', "all-cpus", "", "Record the whole system (the default without a command)",
       set(s.all_cpus)},
      {'C', "cpu", "CPUS", "Record what runs on these CPUs",
       [&](Text text) { s.cpus = parse_cpus(text); }},
      {'i', "no-inherit", "", "Leave out new threads and child processes",
       [&](Text) { s.inherit = false; }},
  };
}

std::vector<Option> content_options(RecordSettings& s) {
  const auto sample = [&s](u64 fields) {
    return [&s, fields](Text) { s.sample_fields |= fields; };
  };
  const auto is_so_already = [](Text) {};
  return {
      {'T', "timestamp", "", "Store each sample's time, as always", is_so_already},
      {0, "sample-cpu", "", "Store each sample's CPU", sample(PERF_SAMPLE_CPU)},
      {0, "sample-identifier", "", "Store the id of each sample's event",
       sample(PERF_SAMPLE_IDENTIFIER)},
      {'P', "period", "", "Store each sample's period", sample(PERF_SAMPLE_PERIOD)},
      {'R', "raw-samples", "", "Store each sample's raw record",
       sample(PERF_SAMPLE_RAW | PERF_SAMPLE_CPU)},
      {'W', "weight", "", "Store each sample's cost, such as a latency",
       sample(PERF_SAMPLE_WEIGHT_STRUCT)},
      {'d', "data", "", "Store the address of each sample's data, and the mappings of data",
       sample(PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC)},
      {0, "phys-data", "", "Store the physical address of the data", sample(PERF_SAMPLE_PHYS_ADDR)},
      {0, "data-page-size", "", "Store the size of the data's page",
       sample(PERF_SAMPLE_DATA_PAGE_SIZE)},
      {0, "code-page-size", "", "Store the size of the code's page",
       sample(PERF_SAMPLE_CODE_PAGE_SIZE)},
      {0, "all-cgroups", "", "Store each sample's cgroup, and the cgroups' names",
       sample(PERF_SAMPLE_CGROUP)},
      {0, "switch-events", "", "Record context switches", set(s.tracks_switches)},
      {0, "namespaces", "", "Record the namespaces of tasks", set(s.tracks_namespaces)},
      {0, "no-bpf-event", "", "Store no BPF programs, as always", is_so_already},
      {0, "buildid-all", "", "Store build ids of files that were not hit, as always",
       is_so_already},
  };
}

}  // namespace

void add_event_options(RecordSettings& s, std::vector<Option>& options) {
  add(options, "Events", sampling_options(s));
  add(options, "Stacks", stack_options(s));
  add(options, "Targets", target_options(s));
  add(options, "What is stored", content_options(s));
}

}  // namespace perflet::cli
