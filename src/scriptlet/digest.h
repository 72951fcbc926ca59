#pragma once

#include <string>
#include <string_view>

namespace perflet::scriptlet {

// 32 hexadecimal digits that tell one content from another. Not proof against forgery.
std::string digest(std::string_view content);

}  // namespace perflet::scriptlet
