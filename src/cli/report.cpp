#include "cli/commands.h"
#include "cli/reading.h"
#include "views/stats.h"

namespace perflet::cli {

Command report_command() {
  struct Options {
    ReadingOptions reading;
    bool shows_stats = false;
  };
  const auto options = std::make_shared<Options>();

  Command command{
      .name = "report",
      .summary = "Summarise a recording",
      .options = options_for(options->reading),
      .lacks =
          "-b --branch-stack -c --comms -C --cpu -d --dsos -D --dump-raw-trace -F --fields -g "
          "--call-graph -G --inverted -H --hierarchy -k --vmlinux -M --disassembler-style -m "
          "--modules -n --show-nr-samples -p --parent -q --quiet -s --sort -S --symbols -t "
          "--field-separator -T --threads -U --hide-unresolved -v --verbose -w --column-widths -x "
          "--exclude-other --addr2line --asm-raw --branch-history --children --demangle "
          "--demangle-kernel --disable-order --full-source-path --group --group-sort-idx "
          "--ignore-callees --ignore-vmlinux --inline --itrace --kallsyms --max-stack --mem-mode "
          "--mmaps --ns --objdump --percent-limit --percent-type --percentage --pid --prefix "
          "--prefix-strip --pretty --raw-trace --samples --show-cpu-utilization "
          "--show-on-off-events --show-ref-call-graph --show-total-period --skip-empty "
          "--socket-filter --source --stdio-color --stitch-lbr --switch-off --switch-on "
          "--symbol-filter --symfs --tasks --tid --time --time-quantum --total-cycles "
          "--no-children --no-inline --no-demangle --tui --gtk"};
  command.options.push_back({0, "stats", "",
                             "Count the records of each type and the samples of each event",
                             set(options->shows_stats)});
  command.options.push_back(
      {0, "stdio", "", "Print plain text, as is the default", [](const std::string&) {}});

  command.run = [options](std::span<const std::string>) {
    if (!options->shows_stats && !options->reading.shows_only_header) {
      throw Error::usage("`perflet report` needs --stats or --header-only")
          .note("it does not rank functions; `perf report` does, and reads the same files");
    }
    read_recording(options->reading, perfdata::Order::as_written,
                   [](perfdata::Reader& reader) { print_text(views::stats_text(reader)); });
    return 0;
  };
  return command;
}

}  // namespace perflet::cli
