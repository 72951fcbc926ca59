#include "report/thread_tables.h"

#include "base/format.h"
#include "report/percent.h"

namespace perflet::report {
namespace {

using Group = stacks::WallTime::Group;

// There may be a dozen tables, and the last one is to be found too.
constexpr double least_percent_of_active = 0.5;
constexpr double least_percent_of_idle = 2;

std::string title_of(const Group& group) {
  constexpr size_t most_names = 4;
  const std::span names = std::span(group.names).first(std::min(group.names.size(), most_names));
  if (names.empty()) return one_line(group.label);
  return one_line(formatted("{} ({}{})", group.label, joined(names, ", "),
                            names.size() < group.names.size() ? ", ..." : ""));
}

std::string overview_of(std::span<const Group> groups) {
  const auto line = [](char start, const std::array<std::string, 4>& cells, std::string_view name) {
    std::string text{start, ' '};
    for (const std::string& cell : cells) text += formatted("{:>{}}  ", cell, time_width);
    return formatted("{}{}\n", text, name);
  };
  const std::string rule(time_width, '.');
  std::string text = line('#', {"On CPU", "Blocked", "Runnable", "Total"}, "Thread") +
                     line('#', {rule, rule, rule, rule}, "......") + "#\n";
  for (const Group& group : groups) {
    const auto [on_cpu, blocked, runnable] = group.times;
    text += line(
        ' ', {time_text(on_cpu), time_text(blocked), time_text(runnable), time_text(group.total())},
        title_of(group));
  }
  return text + "\n\n";
}

}  // namespace

void print_thread_tables(const Findings& findings, const stacks::WallTime& time, Workers& workers,
                         const std::function<void(std::string_view)>& write) {
  const Options& options = findings.options;
  if (options.has_headings) write(overview_of(time.groups()));

  u32 event = 0;
  while (!time.state_of(event)) ++event;

  for (u32 table = findings.profile.events.size(); const Group& group : time.groups()) {
    const Subject subject{.table = table++,
                          .event = event,
                          .whole = {group.total(), group.sample_count},
                          .threads = title_of(group),
                          .least_percent = options.least_percent.value_or(
                              group.is_idle ? least_percent_of_idle : least_percent_of_active),
                          .has_graphs = !group.is_idle};
    print_table(findings, subject, workers, write);
  }
}

}  // namespace perflet::report
