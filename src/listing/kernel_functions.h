#pragma once

#include "listing/item.h"
#include "listing/query.h"

namespace perflet::listing {

// Those of the running kernel, and then those of each module. Throws if there are none.
std::vector<Item> kernel_functions(const Query& query);

}  // namespace perflet::listing
