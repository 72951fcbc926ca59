#pragma once

#include <span>
#include <string>
#include <string_view>

#include "binary/name_syntax.h"

// Compares what a user has typed with what a compiler has written.
namespace perflet::binary {

// How many liberties it takes to read one as the other, such as a `const` or a namespace that is
// left out. Mere spelling costs nothing. Distances add up, and `unlike` or more is no match.
using Distance = int;
inline constexpr Distance unlike = 1000;

// Between as many components on either side.
Distance name_distance(std::span<const Component> typed, std::span<const Component> actual);

// Between what two components have besides their names.
Distance detail_distance(const Component& typed, const Component& actual);

Distance parameter_distance(std::span<const std::string> typed,
                            std::span<const std::string> actual);

}  // namespace perflet::binary
