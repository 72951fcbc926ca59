#pragma once

#include <string>
#include <string_view>

#include "base/workers.h"

namespace perflet::profiles {

// One gzip member, since browsers read no second. It is the same for any number of workers.
std::string gzip(std::string_view data, Workers& workers);

}  // namespace perflet::profiles
