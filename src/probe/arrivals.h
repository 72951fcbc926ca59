#pragma once

#include <functional>
#include <string>
#include <vector>

#include "probe/stop.h"

namespace perflet::probe {

// One place that a point means, in an executable or in the kernel's vmlinux.
struct Arrival {
  // Whether it is the start of a call out of line, rather than just an instruction.
  bool is_call = false;

  Copy copy;

  // As in "handle in ./server".
  std::string place;
  std::function<Stop(const StopFinder&)> stop;
};

// Those of one function.
struct Arrivals {
  std::string name;
  std::vector<Arrival> places;
};

// For any point but a marker. `label` is what messages call the file. Never none.
std::vector<Arrivals> find_arrivals(const Spec& spec, const binary::Executable& file,
                                    const std::string& label);

}  // namespace perflet::probe
