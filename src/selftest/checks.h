#pragma once

#include <span>
#include <string>
#include <string_view>

namespace perflet::selftest {

struct Check {
  std::string_view name;
  std::string_view capability;

  // Returns what it saw. Throws if that is wrong, or an unavailable Error if it cannot be tried.
  std::string (*run)();
};

std::span<const Check> all_checks();

}  // namespace perflet::selftest
