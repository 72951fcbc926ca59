#pragma once

#include <optional>

#include "perfdata/header.h"
#include "perfdata/sample.h"
#include "perfdata/tracepoint_format.h"

namespace perflet::stacks {

// Reads the field of tracepoints and probes that samples are to weigh, in place of their periods.
class Weights {
 public:
  Weights(const perfdata::Header& header, std::string field);

  // Throws if no event has a number of that name.
  void require_any() const;

  bool has(size_t event) const { return event < fields_.size() && fields_[event]; }

  // For an event that has the field. A negative value, such as an error, weighs nothing.
  u64 of(size_t event, const perfdata::Sample& sample) const;

 private:
  std::string name_;
  std::vector<std::string> all_names_;
  std::vector<std::optional<perfdata::TracepointField>> fields_;
  ByteOrder order_;
};

}  // namespace perflet::stacks
