#include "cli/record.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <memory>

#include "base/log.h"
#include "cli/commands.h"

namespace perflet::cli {
namespace {

constexpr std::string_view perf_record_options =
    "-b -I -j -n -r -s -S --affinity --aio --aux-sample --branch-any --branch-filter "
    "--buildid-mmap --debuginfod --exclude-perf --group --intr-regs --mmap-flush --no-buffering "
    "--no-samples --num-thread-synthesize --per-thread --proc-map-timeout --realtime "
    "--running-time --setup-filter --snapshot --stat --synth --tail-synthesize --threads "
    "--timestamp-boundary --timestamp-filename --transaction --user-regs";

void add_global(std::string_view text, RecordSettings& settings) {
  if (!text.contains('=')) throw Error::usage("`{}` is not NAME=VALUE", text);
  settings.globals.emplace_back(trim(cut(text, "=").first), cut(text, "=").second);
}

hooks::SummaryFormat parse_summary_format(std::string_view text) {
  if (text == "text") return hooks::SummaryFormat::text;
  if (text == "full") return hooks::SummaryFormat::full;
  if (text == "json") return hooks::SummaryFormat::json;
  throw Error::usage("`{}` is not text, full or json", text);
}

void exclude(bool both, std::string_view first, std::string_view second) {
  if (both) throw Error::usage("{} and {} exclude each other", first, second);
}

void check_target(const record::Options& options) {
  const bool has_cgroups =
      !options.cgroup.empty() ||
      std::ranges::any_of(options.events, [](const auto& event) { return !event.cgroup.empty(); });
  const std::string_view whole_system = has_cgroups ? "-G" : "-a";
  exclude(options.all_cpus && !options.pids.empty(), whole_system, "-p");
  exclude(options.all_cpus && !options.tids.empty(), whole_system, "-t");
  exclude(options.all_cpus && options.uid, whole_system, "-u");
  exclude(options.uid && !options.pids.empty(), "-u", "-p");
  exclude(options.uid && !options.tids.empty(), "-u", "-t");
  exclude(options.records_waits && has_cgroups, "--off-cpu", "-G");
  exclude(!options.pids.empty() && !options.tids.empty(), "-p", "-t");
}

void check(const record::Options& options) {
  check_target(options);
  exclude(options.frequency && options.period, "-F", "-c");
  exclude(options.records_waits && options.sampled_side != record::Side::both, "--off-cpu",
          options.sampled_side == record::Side::user ? "--all-user" : "--all-kernel");
  exclude(options.records_waits && options.stack_side == record::Side::kernel, "--off-cpu",
          "--kernel-callchains");
  exclude(options.copies_kernel && options.switching.is_wanted, "--kcore", "--switch-output");
  exclude(options.overwrites && options.switching.size, "--overwrite", "--switch-output=SIZE");
  exclude(options.records_waits && !options.cpus.empty(), "--off-cpu", "-C");
  if (options.records_waits && !options.unwinds() &&
      options.call_graph.method != record::CallGraph::Method::frame_pointers) {
    throw Error::usage("--off-cpu takes its stacks from -g or `--call-graph fp`");
  }
  if (options.switching.most_files && !options.switching.is_wanted) {
    throw Error::usage("--switch-max-files needs --switch-output");
  }
  if (!options.pin_folder.empty() &&
      !std::ranges::contains(options.events, kernel::EventRequest::Kind::scriptlet,
                             &kernel::EventRequest::kind)) {
    throw Error::usage("--pin needs a scriptlet");
  }
  if (options.runtime_frames &&
      (options.command.empty() || !options.pids.empty() || !options.tids.empty() || options.uid)) {
    throw Error::usage("--runtime-frames cannot change a process that is running")
        .note(
            "start it with NODE_OPTIONS='--perf-basic-prof-only-functions "
            "--interpreted-frames-native-stack'")
        .note("or PYTHONPERFSUPPORT=1; for Java, `jcmd PID Compiler.perfmap` writes its names");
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

void report(const record::Outcome& outcome) {
  const record::Summary& summary = outcome.summary;
  if (summary.lost_samples > 0) {
    const u64 all = summary.all_samples + summary.lost_samples;
    log::warning("lost {} of {} ({:.1f}%) {}", summary.lost_samples, count_of(all, "sample"),
                 100.0 * static_cast<double>(summary.lost_samples) / static_cast<double>(all),
                 outcome.has_failed_to_write ? "before the recording ended"
                 : summary.found_a_ring_full ? "to full ring buffers; -m makes them larger"
                                             : "in the kernel");
  }
  if (summary.is_written) announce(summary);
}

// An event that is named by both -e and --switch-output-event is recorded once.
void merge_switching_events(std::vector<kernel::EventRequest>& events) {
  const std::vector<kernel::EventRequest> all = events;
  std::erase_if(events, [&](const kernel::EventRequest& plain) {
    return !plain.switches_output && std::ranges::any_of(all, [&](const auto& other) {
      return other.switches_output && std::tie(other.name, other.suffix, other.filter) ==
                                          std::tie(plain.name, plain.suffix, plain.filter);
    });
  });
}

}  // namespace

record::Outcome run_recorder(record::Options& options, std::span<const std::string> command) {
  options.command.assign(command.begin(), command.end());
  options.shows_status = true;
  if (options.records_waits && options.call_graph.method == record::CallGraph::Method::none) {
    options.call_graph = record::CallGraph::unwinding();
  }
  options.needs_default_event =
      std::ranges::all_of(options.events, &kernel::EventRequest::switches_output);
  merge_switching_events(options.events);
  check(options);

  const record::Outcome outcome = record::record(options);
  if (!options.dry_run) report(outcome);
  return outcome;
}

int conclude(const record::Outcome& outcome) {
  // Only a death by this signal makes a shell leave the loop or script that it is in.
  if (outcome.exit_status == 128 + SIGINT && outcome.was_interrupted) std::raise(SIGINT);
  const bool has_failed = outcome.has_failed_hook || outcome.has_failed_to_write;
  return outcome.exit_status == 0 && has_failed ? 1 : outcome.exit_status;
}

std::string_view lacking_record_options() {
  return perf_record_options;
}

std::vector<Option> options_for(RecordSettings& s) {
  std::vector<Option> all;
  add_event_options(s, all);
  add_output_options(s, all);
  add(all, "The command",
      {{0, "runtime-frames", "", "Have Node.js, Java and Python name their own functions",
        set(s.runtime_frames)},
       {0, "run-as", "USER", "Run the command as this user",
        [&](Text text) { s.run_as = User::find(text); }}});
  add(all, "Scriptlets",
      {{0, "set", "NAME=VALUE", "Give a scriptlet's global its first value",
        [&](Text text) { add_global(text, s); }},
       {0, "summary", "FORMAT",
        "Print scriptlets' summaries as `text` (the default), `full` text or `json`",
        [&](Text text) { s.summary_format = parse_summary_format(text); }, "text full json"},
       {0, "pin", "FOLDER", "Pin the scriptlets' maps and programs in bpffs", assign(s.pin_folder)},
       {0, "dry-run", "", "Check the events and load the scriptlets, then exit", set(s.dry_run)}});
  add_compiler_options(s.compiler, all);
  add_message_options(all);
  return all;
}

Command record_command() {
  auto settings = std::make_shared<RecordSettings>();
  return {
      .name = "record",
      .summary = "Record events, filtered by scriptlets, into perf.data",
      .description =
          "Runs COMMAND, or watches running processes or the whole system, and writes samples "
          "of the chosen events to a recording that perf also reads. A scriptlet is a C file "
          "that picks events inside the kernel; a probe is an event on a function, a line or a "
          "marker.",
      .examples = {{"sudo perflet record --off-cpu -p \"$pid\" -- sleep 1",
                    "Record a second of a running process, and its waits too"},
                   {"sudo perflet record -e 'exec=./server;handle_request req->len' --filter 'len "
                    "> 4096' -- ./server",
                    "Record the calls of a function that have a large argument"},
                   {"sudo perflet record -e examples/syscall_counts.c -- make", "Run a scriptlet"},
                   {"perflet record -g -- ./server",
                    "Sample where the CPU's time goes, with whole stacks"}},
      .pages = {"recording", "events", "probes", "scriptlets"},
      .operands = "[-- COMMAND...]",
      .runs_a_program = true,
      .options = options_for(*settings),
      .lacks = perf_record_options,
      .run = [settings](auto command) { return conclude(run_recorder(*settings, command)); },
  };
}

}  // namespace perflet::cli
