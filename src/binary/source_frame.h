#pragma once

#include <string_view>

#include "base/integers.h"

namespace perflet::binary {

struct SourceFrame {
  std::string_view function;  // Empty if it is not known.
  std::string_view file;      // The whole path, or empty.
  u32 line = 0;
};

}  // namespace perflet::binary
