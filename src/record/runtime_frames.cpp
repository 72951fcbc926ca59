#include "record/runtime_frames.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "base/files.h"
#include "base/text.h"

namespace perflet::record {
namespace {

// `--perf-prof` would also leave a dump in the current folder.
constexpr const char* node_map = "--perf-basic-prof-only-functions";

// Without it, all functions that are not yet compiled have the interpreter's name.
constexpr const char* node_frames = "--interpreted-frames-native-stack";

// A JVM older than 16 cannot write a map, and would refuse to start.
constexpr const char* java_options =
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
    "-XX:+PreserveFramePointer";

std::string value_of(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Of two options that disagree, both runtimes take the later.
bool prepend(const char* name, const std::string& options) {
  const std::string own = value_of(name);
  return setenv(name, (own.empty() ? options : options + ' ' + own).c_str(), 1) == 0;
}

bool enable_node() {
  const bool has_own_list = value_of("NODE_OPTIONS").contains("--perf-");
  return prepend("NODE_OPTIONS", node_frames) &&
         (has_own_list || prepend("NODE_OPTIONS", node_map));
}

bool enable_python() {
  const bool has_own_choice =
      !value_of("PYTHONPERFSUPPORT").empty() || !value_of("PYTHON_PERF_JIT_SUPPORT").empty();
  return has_own_choice || setenv("PYTHONPERFSUPPORT", "1", 1) == 0;
}

// The name is isolate-ADDRESS-PID-v8.log.
bool is_log_of_ended_node(std::string_view name) {
  if (!remove_prefix(name, "isolate-0x") || !remove_suffix(name, "-v8.log")) return false;
  const pid_t pid = parse_integer<pid_t>(cut(name, "-").second).value_or(0);
  return pid > 0 && kill(pid, 0) != 0 && errno == ESRCH;
}

// A log that the user has asked for, as with `node --prof`, has other lines.
bool has_only_unasked_lines(const std::string& name) {
  static constexpr std::array<std::string_view, 6> kinds{
      "v8-version", "v8-platform", "heap-capacity", "heap-available", "new", "delete"};
  const std::optional<std::string> text = read_to_end(open_regular_file(name).get());
  return text && std::ranges::all_of(lines(*text), [](std::string_view line) {
           return std::ranges::contains(kinds, cut(line, ",").first);
         });
}

}  // namespace

NodeLogs::NodeLogs() : earlier_names_(list_folder(".")) {}

void NodeLogs::remove() const {
  for (const std::string& name : list_folder(".")) {
    if (std::ranges::binary_search(earlier_names_, name)) continue;
    if (is_log_of_ended_node(name) && has_only_unasked_lines(name)) unlink(name.c_str());
  }
}

bool enable_runtime_frames() {
  return enable_node() && prepend("JAVA_TOOL_OPTIONS", java_options) && enable_python();
}

}  // namespace perflet::record
