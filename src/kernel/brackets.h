#pragma once

#include <string_view>
#include <vector>

// Cuts the text of a probe, whose names and types hold commas and spaces of their own.
namespace perflet::kernel {

// Up to the first of `separators` that is neither escaped nor in brackets.
size_t length_outside_brackets(std::string_view text, std::string_view separators);

// The non-empty pieces between those.
std::vector<std::string_view> split_outside_brackets(std::string_view text,
                                                     std::string_view separators);

}  // namespace perflet::kernel
