#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

// The hardware, cache and software events that every kernel knows by number.
namespace perflet::kernel {

struct EventCode {
  u32 type = 0;
  u64 config = 0;

  bool operator==(const EventCode&) const = default;
};

std::optional<EventCode> find_named_event(std::string_view name);

std::vector<std::string> named_events();

}  // namespace perflet::kernel
