#pragma once

#include <string>
#include <string_view>

namespace perflet::profiles {

// One gzip member, at the fastest level.
std::string gzip(std::string_view data);

}  // namespace perflet::profiles
