#include "views/script.h"

#include "cli/commands.h"
#include "cli/reading.h"

namespace perflet::cli {

Command script_command() {
  struct Options {
    ReadingOptions reading;
    views::ScriptOptions script;
  };
  const auto options = std::make_shared<Options>();

  Command command{
      .name = "script",
      .summary = "Print the samples of a recording",
      .options = options_for(options->reading),
      .lacks =
          "-a --all-cpus -c --comms -C --cpu -d --debug-mode -D --dump-raw-trace -g --gen-script "
          "-G --hide-call-graph -k --vmlinux -L --Latency -l --list -s --script -S --symbols -v "
          "--verbose --addr-range --addr2line --call-ret-trace --call-trace --deltatime --demangle "
          "--demangle-kernel --dlarg --dlfilter --dsos --dump-unsorted-raw-trace "
          "--full-source-path --graph-function --guest-code --guestkallsyms --guestmodules "
          "--guestmount --guestvmlinux --inline --insn-trace --itrace --kallsyms --list-dlfilters "
          "--max-blocks --max-stack --per-event-dump --pid --reltime --show-bpf-events "
          "--show-cgroup-events --show-kernel-path --show-lost-events --show-mmap-events "
          "--show-namespace-events --show-on-off-events --show-round-events --show-switch-events "
          "--show-task-events --show-text-poke-events --stitch-lbr --stop-bt --switch-off "
          "--switch-on --symfs --tid --time --xed --no-inline --no-demangle"};
  command.options.push_back(
      {'F', "fields", "LIST", "Print these fields, or add +this and drop -that",
       [options](const std::string& list) { options->script.fields.apply(list); }});
  command.options.push_back(
      {0, "ns", "", "Print times to the nanosecond", set(options->script.shows_nanoseconds)});

  command.run = [options](std::span<const std::string>) {
    read_recording(options->reading, perfdata::Order::by_time, [&](perfdata::Reader& reader) {
      views::print_samples(reader, options->script);
    });
    return 0;
  };
  return command;
}

}  // namespace perflet::cli
