#pragma once

#include "listing/item.h"
#include "listing/query.h"

namespace perflet::listing {

// The functions and then the USDT markers of the file that `exec=name` means. Throws if there are
// none.
std::vector<Item> program_points(const std::string& name, const Query& query);

}  // namespace perflet::listing
