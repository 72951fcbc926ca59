#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/fd.h"
#include "perfdata/features.h"
#include "perfdata/tracepoint_format.h"

namespace perflet::kernel {

struct Tracepoint {
  std::string name() const { return system + ":" + format.name; }

  std::string system;
  std::string format_text;
  perfdata::TracepointFormat format;
};

// The kernel's catalogue of tracepoints. Where it is not mounted, as in most containers, this is
// a mount that is attached nowhere and that no other process sees.
class Tracefs {
 public:
  Tracefs();

  // Those that match "system:event", in which either half may be a glob. Never none.
  std::vector<Tracepoint> find(const std::string& pattern) const;

  std::vector<std::string> all_names() const;

  // What a reader needs to print samples of `tracepoints`.
  perfdata::TracingData describe(std::span<const Tracepoint> tracepoints) const;

  std::string path_of(const std::string& file) const { return root_ + "/" + file; }

  // The descriptor of the private mount, or -1.
  int fd() const { return mount_.get(); }

 private:
  std::vector<std::string> matches(const std::string& folder, const std::string& pattern) const;

  Fd mount_;
  std::string root_;
};

}  // namespace perflet::kernel
