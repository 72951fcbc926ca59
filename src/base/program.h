#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace perflet {

// The executable that a shell would run for `name`.
std::optional<std::string> find_program(const std::string& name);

// Pointers to `words`, and then a null one, as exec and getopt take them.
std::vector<char*> argv_of(std::span<std::string> words);

}  // namespace perflet
