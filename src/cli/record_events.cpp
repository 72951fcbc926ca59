#include <filesystem>
#include <map>

#include "cli/record.h"

namespace perflet::cli {
namespace {

using Settings = RecordSettings;

void add_events(const std::string& text, Settings& settings) {
  settings.latest_events = settings.events.size();
  const auto is_file = [](const std::string& path) {
    std::error_code unreadable;
    return std::filesystem::is_regular_file(path, unreadable);
  };
  std::ranges::move(kernel::parse_events(text, is_file), std::back_inserter(settings.events));
}

void add_filter(const std::string& filter, Settings& settings) {
  if (settings.events.empty()) throw Error::usage("it must follow the -e that it applies to");
  for (kernel::EventRequest& event : std::span(settings.events).subspan(settings.latest_events)) {
    event.filter =
        event.filter.empty() ? filter : fmt::format("({}) && ({})", event.filter, filter);
  }
}

record::CallGraph parse_call_graph(std::string_view text) {
  using enum record::CallGraph::Method;
  constexpr u32 default_size = 8192;
  constexpr u32 largest_size = record::CallGraph::largest_stack;

  if (text == "fp") return {frame_pointers};
  if (text == "lbr") return {lbr};
  if (text == "dwarf") return {dwarf, default_size};
  if (!remove_prefix(text, "dwarf,")) {
    throw Error::usage("`{}` is not fp, dwarf, dwarf,SIZE or lbr", text);
  }
  const u32 size = positive_number<u32>(text);
  if (size > largest_size) {
    throw Error::usage("a sample holds at most {} bytes of stack", largest_size);
  }
  return {dwarf, static_cast<u32>(round_up(size, sizeof(u64)))};
}

void add_ids(std::string_view text, std::vector<pid_t>& ids) {
  for (const std::string_view item : items_of(text)) {
    // pidof puts spaces between them.
    for (const std::string_view id : split(item, " ")) ids.push_back(positive_number<pid_t>(id));
  }
}

void add_switching_events(const std::string& text, Settings& settings) {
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

}  // namespace

std::vector<Option> event_options(RecordSettings& s) {
  using Text = const std::string&;
  return {
      {'e', "event", "EVENTS", "Record these events or probes, or what FILE.c or FILE.o keeps",
       [&](Text text) { add_events(text, s); }},
      {0, "switch-output-event", "EVENTS", "Start the next file after each sample of these",
       [&](Text text) { add_switching_events(text, s); }},
      {0, "filter", "FILTER", "Have the kernel filter the preceding tracepoints or probes",
       [&](Text text) { add_filter(text, s); }},
      {'F', "freq", "HZ", "Sample this often, or at `max` (default: 4000, and 999 with -g)",
       [&](Text text) {
         s.frequency = text == "max" ? Settings::highest_frequency : positive_number<s64>(text);
       }},
      {'c', "count", "N", "Sample one in every N events",
       [&](Text text) { s.period = positive_number<s64>(text); }},
      {'g', "unwind", "", "Record whole call stacks, with no need for frame pointers",
       [&](Text) {
         if (s.call_graph.method == record::CallGraph::Method::none) {
           s.call_graph = record::CallGraph::unwinding();
         }
       }},
      {0, "call-graph", "METHOD", "Record them as perf does, by fp, lbr or dwarf[,BYTES]",
       [&](Text text) { s.call_graph = parse_call_graph(text); }},
      {0, "off-cpu", "", "Record each wait too, with its stack and length", set(s.records_waits)},
      {'k', "clockid", "CLOCK", "Time records by this clock (default: monotonic)",
       [&](Text text) { s.clock = parse_clock(text); }},
      {'p', "pid", "PIDS", "Record these running processes",
       [&](Text text) { add_ids(text, s.pids); }},
      {'t', "tid", "TIDS", "Record just these running threads",
       [&](Text text) { add_ids(text, s.tids); }},
      {'a', "all-cpus", "", "Record the whole system (the default without a command)",
       set(s.all_cpus)},
      {'C', "cpu", "CPUS", "Record what runs on these CPUs",
       [&](Text text) { s.cpus = parse_cpus(text); }},
      {'i', "no-inherit", "", "Leave out new threads and child processes",
       [&](Text) { s.inherit = false; }},
  };
}

}  // namespace perflet::cli
