#include "record/runtime_frames.h"

#include <cstdlib>
#include <string>

namespace perflet::record {
namespace {

// `--perf-basic-prof` also leaves a log in the current folder, and `--perf-prof` a dump as well.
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

}  // namespace

bool enable_runtime_frames() {
  return enable_node() && prepend("JAVA_TOOL_OPTIONS", java_options) && enable_python();
}

}  // namespace perflet::record
