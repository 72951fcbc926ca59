#pragma once

#include <string>
#include <vector>

namespace perflet::record {

// Sets this process's environment so that Node.js, the JVM and CPython list their functions in perf
// maps, and leave stacks that can be unwound. What the user has chosen there prevails. Returns
// false and sets `errno` if that fails.
bool enable_runtime_frames();

// Node.js writes no perf map without also starting a log in its current folder, and NODE_OPTIONS
// has no way to prevent that. These are the ones that appear in ours from now on.
class NodeLogs {
 public:
  NodeLogs();

  // Spares those that are still being written, or that hold anything which was asked for.
  void remove() const;

 private:
  std::vector<std::string> earlier_names_;
};

}  // namespace perflet::record
