#include <memory>

#include "cli/commands.h"
#include "listing/events.h"
#include "listing/kernel_functions.h"
#include "listing/program.h"

namespace perflet::cli {
namespace {

struct ListSettings {
  std::optional<std::string> executable;
  bool of_kernel = false;
  listing::Query query;
};

std::vector<listing::Item> items_for(const ListSettings& settings) {
  if (settings.executable && settings.of_kernel) {
    throw Error::usage("--exec and --kernel exclude each other");
  }
  if (settings.executable) return listing::program_points(*settings.executable, settings.query);
  if (settings.of_kernel) return listing::kernel_functions(settings.query);
  return listing::events(settings.query);
}

}  // namespace

Command list_command() {
  const auto settings = std::make_shared<ListSettings>();
  return {
      .name = "list",
      .summary = "Show the events and functions that can be recorded, with their arguments",
      .description =
          "Lists this machine's events, or the functions of a program or of the kernel, as "
          "`record -e` takes them. A PATTERN is a glob, or a part of a name.",
      .examples = {{"sudo perflet list 'sched:*'",
                    "Show the scheduler's tracepoints and their fields"},
                   {"perflet list -x ./server 'handle*'",
                    "Show what a probe could read in some functions"}},
      .pages = {"probes", "events"},
      .operands = "[PATTERN...]",
      .options = {{'x', "exec", "BINARY", "List the functions and markers of a program or library",
                   [settings](const std::string& name) { settings->executable = name; }},
                  {0, "kernel", "", "List the kernel's functions", set(settings->of_kernel)},
                  {'v', "verbose", "", "Show offsets, whole paths and every parameter's members",
                   set(settings->query.is_verbose)}},
      .run =
          [settings](std::span<const std::string> patterns) {
            if (!patterns.empty()) settings->query.patterns.assign_range(patterns);
            listing::print(items_for(*settings));
            return 0;
          },
  };
}

}  // namespace perflet::cli
