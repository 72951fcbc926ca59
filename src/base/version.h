#pragma once

#include <string_view>

namespace perflet {

std::string_view version();

}  // namespace perflet
