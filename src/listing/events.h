#pragma once

#include "listing/item.h"
#include "listing/query.h"

namespace perflet::listing {

// The events that this user can record here. Warns of those left out for want of privilege, and
// throws if there are none.
std::vector<Item> events(const Query& query);

}  // namespace perflet::listing
