#pragma once

#include <string_view>

#include "base/text.h"

// Well-known binaries, by their paths.
namespace perflet::stacks {

inline bool is_c_library(std::string_view path) {
  const std::string_view name = file_name_in(path);
  return name.starts_with("libc.so") || name.starts_with("libc-") || name.starts_with("ld-");
}

// Those through which C and C++ programs reach the kernel.
inline bool is_standard_library(std::string_view path) {
  const std::string_view name = file_name_in(path);
  return is_c_library(path) || name.starts_with("libpthread") || name.starts_with("libstdc++") ||
         name.starts_with("libc++") || name == "[vdso]";
}

}  // namespace perflet::stacks
