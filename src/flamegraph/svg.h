#pragma once

#include "flamegraph/graph.h"

namespace perflet::flamegraph {

// A picture of one event, with no script. A comparison shows the baseline too, since what has
// vanished has no width in the recording's own graph.
std::string svg_picture(const Graph& graph);

}  // namespace perflet::flamegraph
