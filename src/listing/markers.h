#pragma once

#include "binary/executable.h"
#include "listing/item.h"
#include "listing/query.h"

namespace perflet::listing {

std::vector<Item> markers(const binary::Executable& file, const Query& query);

}  // namespace perflet::listing
