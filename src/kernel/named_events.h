#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

// The events that every kernel knows by number: hardware, cache, software and raw ones.
namespace perflet::kernel {

struct EventCode {
  u32 type = 0;
  u64 config = 0;
  u64 config1 = 0;
  u64 config2 = 0;

  bool operator==(const EventCode&) const = default;
};

// Also knows a raw event, which is `r` and a hexadecimal number.
std::optional<EventCode> find_named_event(std::string_view name);

std::vector<std::string> named_events();

}  // namespace perflet::kernel
