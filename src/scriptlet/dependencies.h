#pragma once

#include <ctime>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What a compiled object depends on, beyond its command line.
namespace perflet::scriptlet {

// The prerequisites of the one rule that `clang -MD` writes.
std::vector<std::string> parse_make_rule(std::string_view rule);

// The folders that `flags` add to the search for headers.
std::vector<std::string> include_folders(std::span<const std::string> flags);

// A digest that changes when any of `files` does, and when a header appears or disappears where
// an #include or a __has_include could find it. Nothing, if a file cannot be read.
std::optional<std::string> fingerprint(std::span<const std::string> files,
                                       std::span<const std::string> include_folders);

bool any_changed_since(std::span<const std::string> files, timespec moment);

}  // namespace perflet::scriptlet
