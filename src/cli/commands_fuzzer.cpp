// Gives arbitrary bytes to every command that reads a recording.
#include "base/fuzzing.h"
#include "base/log.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "cli/commands.h"
#include "commandline/execute.h"
#include "perfdata/reader.h"

namespace perflet::cli {
namespace {

struct Run {
  Command (*command)();
  std::string_view arguments;
};

constexpr auto runs = std::to_array<Run>({
    {script_command, "--header-only -I"},
    {script_command,
     "--jobs 1 --show-task-events --show-mmap-events --show-switch-events --show-lost-events "
     "--show-namespace-events --show-cgroup-events --show-bpf-events --show-text-poke-events"},
    {script_command, "--jobs 1 --json"},
    {script_command, "--jobs 1 -F +misc,+brstacksym,+iregs,+uregs,+addr,+data_src,+weight"},
    {report_command, "--stats"},
    {report_command, "--jobs 1 --no-pager"},
    {report_command, "--jobs 1 --no-pager --no-children -s pid,cpu,trace --time 10%-90%"},
    {export_command, "--jobs 1 --format folded"},
    {export_command, "--jobs 1 --format pprof"},
    {export_command, "--jobs 1 --format firefox"},
    {flamegraph_command, "--jobs 1 -o -"},
    {inject_command, "-b -z --convert-callchain"},
    {inject_command, "--decompress --time 10%-90% -o /dev/null"},
});

}  // namespace
}  // namespace perflet::cli

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) try {
  using namespace perflet;
  [[maybe_unused]] static const auto* const discarded = std::freopen("/dev/null", "w", stdout);
  static const TemporaryFolder no_binaries;

  // What does not even open would fail in the same way each time.
  const fuzzing::InputFile file({data, size});
  const perfdata::Reader opened({.path = file.path()}, perfdata::Order::as_written);

  for (const auto& [command, text] : cli::runs) {
    std::vector<std::string> arguments{"-i", file.path(), "--symfs", no_binaries.path()};
    for (const std::string_view word : split(text, " ")) arguments.emplace_back(word);
    fuzzing::tolerate([&] { commandline::execute(command(), arguments); });
    log::write_closing_notes();
  }
  return 0;
} catch (const perflet::Error&) {
  return 0;
}
