#pragma once

#include <string_view>

namespace perflet {

// A file that the build has put into the program; see cmake/Embed.cmake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

}  // namespace perflet
