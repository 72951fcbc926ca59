#pragma once

#include <string_view>
#include <vector>

#include "binary/instance.h"

namespace perflet::probe {

// Where the code of a source line starts, in one copy of its function.
struct LineStart {
  binary::CodePoint place;
  binary::Instance instance;
};

// Throws if the line has no code, and says which lines nearby have.
std::vector<LineStart> find_line(const binary::DebugInfo& info, std::string_view file, int line);

}  // namespace perflet::probe
