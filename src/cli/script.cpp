#include "views/script.h"

#include <memory>

#include "cli/commands.h"
#include "cli/reading.h"

namespace perflet::cli {
namespace {

using perfdata::RecordType;
using views::ScriptOptions;

constexpr std::string_view perf_script_options =
    "-a --all-cpus -d --debug-mode -D --dump-raw-trace -g --gen-script -L --Latency -l --list -s "
    "--script -S --symbols --addr-range --addr2line --call-ret-trace --call-trace "
    "--demangle-kernel --dlarg --dlfilter --dsos --dump-unsorted-raw-trace --graph-function "
    "--guest-code --guestkallsyms --guestmodules --guestmount --guestvmlinux --insn-trace --itrace "
    "--list-dlfilters --max-blocks --per-event-dump --show-kernel-path --show-on-off-events "
    "--stitch-lbr --stop-bt --switch-off --switch-on --xed";

struct ScriptSettings {
  ReadingOptions reading;
  ScriptOptions script;
};

void add_record_options(ScriptOptions& script, std::vector<Option>& options) {
  const auto show = [&](std::string_view kind, std::string_view what,
                        const std::vector<RecordType>& types) {
    add(options, "Other records",
        {{0, formatted("show-{}-events", kind), "", formatted("Also print {}", what),
          [&script, types](const std::string&) { script.other_records.insert_range(types); }}});
  };
  using enum RecordType;
  show("task", "forks, execs, new names and exits", {comm, RecordType::fork, RecordType::exit});
  show("mmap", "mappings", {RecordType::mmap, mmap2});
  show("switch", "context switches", {context_switch, context_switch_cpu_wide});
  show("lost", "losses", {lost});
  show("namespace", "changes of namespace", {namespaces});
  show("cgroup", "new cgroups", {cgroup});
  show("bpf", "BPF programs and their symbols", {ksymbol, bpf_event});
  show("text-poke", "changes to the kernel's code", {ksymbol, text_poke});
  show("round", "the recorder's rounds, and do not sort", {finished_round});
}

std::vector<Option> all_options(ScriptSettings& settings) {
  ScriptOptions& script = settings.script;

  std::vector<Option> options = options_for(settings.reading);
  add(options, "Output",
      {
          {'F', "fields", "LIST", "Print these fields, or add +this and drop -that",
           [&](Text list) { script.fields.apply(list); }, joined(views::field_names(), ",")},
          {0, "json", "", "Print each sample as an object on a line of its own",
           set(script.is_json)},
          {0, "ns", "", "Print times to the nanosecond", set(script.shows_nanoseconds)},
          {0, "reltime", "", "Print times since the first sample",
           [&](Text) { script.times = ScriptOptions::Times::since_first; }},
          {0, "deltatime", "", "Print times since the previous sample",
           [&](Text) { script.times = ScriptOptions::Times::since_previous; }},
          {'G', "hide-call-graph", "", "Print each sample's own address, and no stack",
           set(script.hides_stacks)},
          {0, "full-source-path", "", "Print whole paths in `srcline`",
           set(script.shows_source_paths)},
      });
  add_sample_options(script.samples, options);
  add_record_options(script, options);
  add_message_options(options);
  return options;
}

int run(const ScriptSettings& settings) {
  const ScriptOptions& script = settings.script;
  const bool has_text = !script.other_records.empty() || settings.reading.shows_header ||
                        settings.reading.shows_only_header;
  if (script.is_json && has_text) {
    throw Error::usage("--json prints only samples: leave out --header and --show-*-events");
  }

  const bool sorts = !script.other_records.contains(RecordType::finished_round);
  read_recording(settings.reading, sorts ? perfdata::Order::by_time : perfdata::Order::as_written,
                 [&](perfdata::Reader& reader) { views::print_samples(reader, script); });
  return 0;
}

}  // namespace

Command script_command() {
  const auto settings = std::make_shared<ScriptSettings>();
  return {
      .name = "script",
      .summary = "Print the samples of a recording",
      .description =
          "Prints each sample of a recording in time order, as `perf script` does, or as JSON.",
      .examples = {{"perflet script -G -F comm,tid,time,ip,sym", "Print one line for each sample"},
                   {"perflet script --json --time 0%-10%",
                    "Print the first tenth for another program"}},
      .pages = {"script", "reading"},
      .options = all_options(*settings),
      .lacks = perf_script_options,
      .run = [settings](auto) { return run(*settings); },
  };
}

}  // namespace perflet::cli
