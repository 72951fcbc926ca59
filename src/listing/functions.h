#pragma once

#include "binary/executable.h"
#include "listing/item.h"
#include "listing/query.h"

namespace perflet::listing {

// If too many match for more than their names to be wanted: those, from the symbols alone.
std::optional<std::vector<Item>> many_functions(const binary::Executable& file, const Query& query);

std::vector<Item> functions(const binary::Executable& file, const Query& query);

}  // namespace perflet::listing
