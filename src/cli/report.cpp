#include "report/report.h"

#include <unistd.h>

#include <memory>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/pager.h"
#include "cli/reading.h"
#include "views/stats.h"

namespace perflet::cli {
namespace {

constexpr std::string_view perf_report_options =
    "-b --branch-stack -D --dump-raw-trace -F --fields -H --hierarchy -M --disassembler-style "
    "-m --modules -p --parent -t --field-separator -T --threads -U --hide-unresolved -w "
    "--column-widths -x --exclude-other --addr2line --asm-raw --branch-history "
    "--demangle-kernel --disable-order --group --group-sort-idx --ignore-callees "
    "--ignore-vmlinux --itrace --mem-mode --mmaps --ns --objdump --percent-type --prefix "
    "--prefix-strip --pretty --raw-trace --samples --show-cpu-utilization --show-on-off-events "
    "--show-ref-call-graph --skip-empty --socket-filter --source --stitch-lbr --switch-off "
    "--switch-on --symbol-filter --tasks --time-quantum --total-cycles --tui --gtk";

struct ReportSettings {
  ReadingOptions reading;
  report::Options report{.is_coloured =
                             isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr};
  bool shows_stats = false;
  bool is_paged = true;
};

void set_percent_limit(Text text, report::Options& options) {
  const auto percent = parse_percent(text);
  if (!percent) throw Error::usage("`{}` is not a percentage", text);
  options.least_percent = options.graph.least_percent = *percent;
}

void choose_children(bool counts_them, report::Options& options) {
  options.counts_children = counts_them;
  options.has_chosen_children = true;
}

void set_colour(Text when, report::Options& options) {
  if (when.empty() || when == "always" || when == "never") {
    options.is_coloured = when != "never";
  } else if (when != "auto") {
    throw Error::usage("`{}` is not always, never or auto", when);
  }
}

void add_items(Text list, std::vector<std::string>& items) {
  for (const std::string_view item : items_of(list)) items.emplace_back(item);
}

void add_choices(report::Options& o, std::vector<Option>& options) {
  const auto set_percentage = [&](Text text) {
    if (text != "relative" && text != "absolute") {
      throw Error::usage("`{}` is neither relative nor absolute", text);
    }
    o.is_relative = text == "relative";
  };
  add(options, "Selecting samples",
      {
          {'d', "dsos", "NAMES", "Keep the samples that fell in these binaries",
           [&](Text text) { add_items(text, o.modules); }},
          {'S', "symbols", "NAMES", "Keep the samples that fell in these functions",
           [&](Text text) { add_items(text, o.symbols); }},
          {0, "percentage", "OF",
           "Give shares of all samples (absolute), or of those kept (relative)", set_percentage,
           "absolute relative"},
      });
}

std::vector<Option> all_options(ReportSettings& settings) {
  report::Options& o = settings.report;
  std::vector<Option> options = options_for(settings.reading);
  add(options, "Output",
      {
          {'s', "sort", "KEYS",
           "Make rows by comm, pid, dso, sym, srcline, cpu, trace or an event's fields",
           [&](Text text) {
             o.keys.clear();
             for (const auto name : items_of(text)) o.keys.push_back(report::SortKey::parse(name));
           },
           "comm,pid,tgid,cpu,dso,sym,srcline,srcfile,trace"},
          {0, "children", "", "Count for each caller what it calls (the default with stacks)",
           [&](Text) { choose_children(true, o); }},
          {0, "no-children", "", "Count each sample only where it fell",
           [&](Text) { choose_children(false, o); }},
          {'g', "call-graph", "[=HOW]", "Draw call graphs so (default: graph,0.5), or `none`",
           [&](Text text) { o.graph.apply(text); }, "graph,fractal,flat,folded,none,caller,callee"},
          {'G', "inverted", "", "Start call graphs at the callers",
           [&](Text) { o.graph.starts_at_callers = true; }},
          {'n', "show-nr-samples", "", "Add the number of samples", set(o.shows_sample_count)},
          {0, "show-total-period", "", "Add the sum of the samples' periods", set(o.shows_period)},
          {0, "distribution", "FIELD", "Add a field's count, median, 99th percentile and maximum",
           assign(o.distribution)},
          {0, "percent-limit", "PERCENT", "Leave out the rows and calls below this",
           [&](Text text) { set_percent_limit(text, o); }},
          {0, "full-source-path", "", "Print whole paths in `srcline`", set(o.shows_source_paths)},
          {0, "stats", "", "Only count the records of each type and the samples of each event",
           set(settings.shows_stats)},
          {0, "stdio", "", "Print text, as is the default", [](Text) {}},
          {0, "stdio-color", "[=WHEN]", "Colour the text always, never, or on a terminal (auto)",
           [&](Text text) { set_colour(text, o); }, "always never auto"},
          {0, "no-pager", "", "Do not page the text on a terminal",
           [&](Text) { settings.is_paged = false; }},
      });
  add_sample_options(o.samples, options);
  add_summing_options(o.samples, options);
  add_choices(o, options);
  add_message_options(options);
  return options;
}

int run(ReportSettings& settings) {
  settings.report.has_headings = log::enabled(log::Level::normal);
  if (settings.shows_stats) {
    read_recording(settings.reading, perfdata::Order::as_written,
                   [](perfdata::Reader& reader) { print_text(views::stats_text(reader)); });
    return 0;
  }
  read_recording(settings.reading, perfdata::Order::by_time, [&](perfdata::Reader& reader) {
    Pager pager(settings.is_paged);
    report::print_report(reader, settings.report,
                         [&](std::string_view text) { pager.write(text); });
  });
  return 0;
}

}  // namespace

Command report_command() {
  const auto settings = std::make_shared<ReportSettings>();
  return {
      .name = "report",
      .summary = "Say where the samples of a recording fell",
      .description =
          "Adds up the samples of a recording into a table with call graphs, as `perf report "
          "--stdio` does. For a recording with waits, it splits each thread's wall time.",
      .examples = {{"perflet report --no-children -g none", "List the functions by their own time"},
                   {"perflet report -s comm,dso --percent-limit 1",
                    "List the programs and libraries that took at least 1%"}},
      .pages = {"report", "reading"},
      .options = all_options(*settings),
      .lacks = perf_report_options,
      .run = [settings](auto) { return run(*settings); },
  };
}

}  // namespace perflet::cli
