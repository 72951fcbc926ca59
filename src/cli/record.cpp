#include "cli/record.h"

#include <unistd.h>

#include <bit>
#include <csignal>
#include <filesystem>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/compiler_options.h"
#include "kernel/cpus.h"

namespace perflet::cli {
namespace {

constexpr std::string_view perf_options =
    "-b -B -d -D -G -I -j -k -n -P -r -R -s -S -T -u -W -z --affinity --aio --all-cgroups "
    "--all-kernel --all-user --aux-sample --branch-any --branch-filter --buildid-all "
    "--buildid-mmap --cgroup --clockid --code-page-size --compression-level --control "
    "--data --data-page-size --debuginfod --delay --exclude-perf --group --intr-regs --kcore "
    "--kernel-callchains --max-size --mmap-flush --namespaces --no-bpf-event --no-buffering "
    "--no-buildid --no-samples --num-thread-synthesize --off-cpu --overwrite "
    "--per-thread --period --phys-data --proc-map-timeout --raw-samples --realtime --running-time "
    "--sample-cpu --sample-identifier --setup-filter --snapshot --stat --strict-freq "
    "--switch-events --switch-max-files --switch-output --switch-output-event --synth "
    "--tail-synthesize --threads --timestamp --timestamp-boundary --timestamp-filename "
    "--transaction --uid --user-callchains --user-regs --weight";

using Settings = RecordSettings;

void add_events(const std::string& text, Settings& settings) {
  settings.latest_events = settings.events.size();
  const auto is_file = [](const std::string& path) {
    std::error_code unreadable;
    return std::filesystem::is_regular_file(path, unreadable);
  };
  std::ranges::move(kernel::parse_events(text, is_file), std::back_inserter(settings.events));
}

void add_global(std::string_view text, Settings& settings) {
  if (!text.contains('=')) throw Error::usage("`{}` is not NAME=VALUE", text);
  settings.globals.emplace_back(trim(cut(text, "=").first), cut(text, "=").second);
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

// A number of pages, or a size such as 4M.
size_t parse_ring_pages(std::string_view text) {
  constexpr std::string_view units = "BKMG";
  const size_t unit =
      text.empty() ? units.npos : units.find(static_cast<char>(std::toupper(text.back())));
  if (unit == units.npos) return std::bit_ceil<size_t>(positive_number<u32>(text));

  const size_t bytes = size_t{positive_number<u32>(text.substr(0, text.size() - 1))} << (10 * unit);
  return std::bit_ceil(round_up(bytes, kernel::page_size()) / kernel::page_size());
}

hooks::SummaryFormat parse_summary_format(std::string_view text) {
  if (text != "text" && text != "json") throw Error::usage("`{}` is neither text nor json", text);
  return text == "json" ? hooks::SummaryFormat::json : hooks::SummaryFormat::text;
}

void check(const record::Options& options) {
  const auto exclude = [](bool both, std::string_view first, std::string_view second) {
    if (both) throw Error::usage("{} and {} exclude each other", first, second);
  };
  exclude(options.frequency && options.period, "-F", "-c");
  exclude(!options.pids.empty() && !options.tids.empty(), "-p", "-t");
  exclude(options.all_cpus && !options.pids.empty(), "-a", "-p");
  exclude(options.all_cpus && !options.tids.empty(), "-a", "-t");
  if (!options.pin_folder.empty() &&
      std::ranges::count(options.events, kernel::EventRequest::Kind::scriptlet,
                         &kernel::EventRequest::kind) == 0) {
    throw Error::usage("--pin needs a scriptlet");
  }
  if (options.run_as && options.command.empty()) throw Error::usage("--run-as needs a command");
  for (const kernel::EventRequest& event : options.events) {
    std::error_code absent;
    if (event.kind == kernel::EventRequest::Kind::scriptlet &&
        std::filesystem::equivalent(event.name, options.output, absent)) {
      throw Error::usage("the recording would replace its scriptlet, {}", event.name);
    }
  }
  if (options.output == "-" && isatty(STDOUT_FILENO) != 0) {
    throw Error::usage("`-o -` would write the recording to the terminal");
  }
}

void report(const record::Summary& summary, const std::string& path) {
  if (summary.lost_samples > 0) {
    const u64 all = summary.samples + summary.lost_samples;
    log::warning(
        "lost {} of {} ({:.1f}%) {}", summary.lost_samples, count_of(all, "sample"),
        100.0 * static_cast<double>(summary.lost_samples) / static_cast<double>(all),
        summary.found_a_ring_full ? "to full ring buffers; -m makes them larger" : "in the kernel");
  }
  if (!summary.is_written) return;
  log::info("perflet: wrote {} to {} ({})", count_of(summary.samples, "sample"), path,
            size_in_words(summary.file_size));
}

}  // namespace

record::Outcome run_recorder(record::Options& options, std::span<const std::string> command) {
  options.command.assign(command.begin(), command.end());
  check(options);

  const record::Outcome outcome = record::record(options);
  if (!options.dry_run) {
    report(outcome.summary, options.output == "-" ? "standard output" : options.output);
  }
  return outcome;
}

int conclude(const record::Outcome& outcome) {
  // Only a death by this signal makes a shell leave the loop or script that it is in.
  if (outcome.exit_status == 128 + SIGINT && outcome.was_interrupted) std::raise(SIGINT);
  return outcome.exit_status == 0 && outcome.has_failed_hook ? 1 : outcome.exit_status;
}

std::string_view lacking_record_options() {
  return perf_options;
}

std::vector<Option> options_for(RecordSettings& s) {
  using Text = const std::string&;
  return {
      {'e', "event", "EVENTS", "Record these events or probes, or what FILE.c or FILE.o keeps",
       [&](Text text) { add_events(text, s); }},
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
      {'N', "no-buildid-cache", "", "With -g, keep no copies of binaries in ~/.debug",
       [&](Text) { s.caches_binaries = false; }},
      {0, "call-graph", "METHOD", "Record them as perf does, by fp, lbr or dwarf[,BYTES]",
       [&](Text text) { s.call_graph = parse_call_graph(text); }},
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
      {0, "run-as", "USER", "Run the command as this user",
       [&](Text text) { s.run_as = User::find(text); }},
      {'o', "output", "FILE", "Write the recording here (default: perf.data)",
       [&](Text text) {
         s.output = text;
         s.names_output = true;
       }},
      {'m', "mmap-pages", "SIZE", "Ring buffer per CPU, in pages or as 512K, 4M",
       [&](Text text) { s.ring_pages = parse_ring_pages(text); }},
      {0, "set", "NAME=VALUE", "Give a scriptlet's global its first value",
       [&](Text text) { add_global(text, s); }},
      {0, "summary", "FORMAT", "Print scriptlets' summaries as `text` (the default) or `json`",
       [&](Text text) { s.summary_format = parse_summary_format(text); }},
      {0, "pin", "FOLDER", "Pin the scriptlets' maps and programs in bpffs", assign(s.pin_folder)},
      {0, "vmlinux", "FILE", "Read the running kernel's lines and locals from its DWARF",
       assign(s.vmlinux)},
      clang_path_option(s.compiler),
      clang_opt_option(s.compiler),
      {0, "dry-run", "", "Check the events and load the scriptlets, then exit", set(s.dry_run)},
      quiet_option(),
      verbose_option(),
  };
}

Command record_command() {
  auto settings = std::make_shared<Settings>();
  return {
      .name = "record",
      .summary = "Record events, filtered by scriptlets, into perf.data",
      .operands = "[-- COMMAND...]",
      .runs_a_program = true,
      .options = options_for(*settings),
      .lacks = perf_options,
      .run = [settings](auto command) { return conclude(run_recorder(*settings, command)); },
  };
}

}  // namespace perflet::cli
