#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/integers.h"

namespace perflet::views {

struct CodeName {
  std::string_view function;
  u64 offset = 0;
};

// Names an address in the kernel, if it can.
using CodeNamer = std::function<std::optional<CodeName>(u64 address)>;

}  // namespace perflet::views
