#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernel/event_syntax.h"
#include "kernel/named_events.h"
#include "kernel/pmu.h"

// From the name and terms of an event to the numbers that the kernel takes.
namespace perflet::kernel {

struct Encoding {
  // What the recording calls it.
  std::string name;
  EventCode code;

  // These two are set if it can be opened only on some CPUs.
  std::string pmu;
  std::optional<std::vector<int>> cpus;

  // The kernel refuses to open other PMUs' events if asked to leave out virtual machines.
  bool can_exclude_guests = true;
};

// For a request of the kind `named`: one for each PMU that it applies to, and none if its name is
// unknown. Throws if its terms are wrong.
std::vector<Encoding> encode(const EventRequest& request, std::span<const Pmu> pmus);

// Every word that `encode` knows as the name of an event or a PMU.
std::vector<std::string> encodable_names(std::span<const Pmu> pmus);

// Why perflet records nothing of this PMU, or "".
std::string_view reason_to_refuse(const Pmu& pmu);

}  // namespace perflet::kernel
