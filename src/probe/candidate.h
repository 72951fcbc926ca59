#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "probe/probe.h"

namespace perflet::probe {

// A function or marker that a probe's point matches. It is probed whole or not at all.
struct Candidate {
  std::string name;

  // Throws if it cannot be probed as asked.
  std::function<std::vector<Site>()> place;
};

// The code that a probe is in: a program's, or the kernel's.
class Subject {
 public:
  virtual ~Subject() = default;

  // Never none.
  virtual std::vector<Candidate> candidates() = 0;

  virtual std::optional<s64> find_enumerator(const std::string& name) const = 0;
};

}  // namespace perflet::probe
