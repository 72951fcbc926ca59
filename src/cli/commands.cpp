#include "cli/commands.h"

namespace perflet::cli {

commandline::Program program() {
  commandline::Program all{
      .summary = "Record Linux events through C scriptlets, and read perf.data quickly",
      .description =
          "perflet records events into standard perf.data, and reads, draws and rewrites any "
          "perf.data. A few lines of C, a scriptlet, can decide inside the kernel which events "
          "to keep. Options that perf also has mean the same, and those that perflet lacks are "
          "refused by name. Results go to standard output, and messages to standard error.",
      .statuses = {{"0", "Success"},
                   {"1", "Failure"},
                   {"2", "Wrong usage"},
                   {"Others", "If a recorded command fails, its status is perflet's"}},
      .variables = {
          {"PERF_BUILDID_DIR", "The cache of binaries, shared with perf (default: `~/.debug`)"},
          {"XDG_CACHE_HOME", "Compiled scriptlets are in its `perflet` (default: `~/.cache`)"},
          {"DEBUGINFOD_URLS", "Servers to ask for missing binaries and debug information"},
          {"PAGER", "What `report` pages with on a terminal (default: `less`)"},
          {"NO_COLOR", "If set, `report` uses no colours"},
          {"TMPDIR", "Where readers hold records that do not fit in memory"},
      }};
  for (const auto command :
       {record_command, script_command, report_command, flamegraph_command, export_command,
        inject_command, compile_command, list_command, test_command, help_command}) {
    all.commands.push_back(command());
  }
  return all;
}

}  // namespace perflet::cli
