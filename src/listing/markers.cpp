#include "listing/markers.h"

#include <map>

#include "binary/usdt.h"
#include "listing/parameters.h"

namespace perflet::listing {
namespace {

using binary::Executable;
using binary::Marker;

Item describe(const std::string& name, std::span<const Marker> sites, const Executable& file) {
  const auto obstacle = [&](const probe::Argument& argument) {
    for (const Marker& site : sites) {
      std::string found = obstacle_among(arguments_of(site, file), argument);
      if (!found.empty()) return found;
    }
    return std::string();
  };

  Item item{"%" + name,
            {"USDT marker", count_of(sites.size(), "site")},
            parameter_rows(arguments_of(sites.front(), file), false, obstacle)};
  if (sites.front().semaphore != 0) item.remarks.emplace_back("semaphore");
  return item;
}

}  // namespace

std::vector<Item> markers(const Executable& file, const Query& query) {
  std::map<std::string, std::vector<Marker>> sites_by_name;
  for (const Marker& marker : binary::markers_in(file)) {
    if (query.matches(marker.name) || query.matches("%" + marker.name)) {
      sites_by_name[marker.name].push_back(marker);
    }
  }

  std::vector<Item> items;
  items.reserve(sites_by_name.size());
  for (const auto& [name, sites] : sites_by_name) items.push_back(describe(name, sites, file));
  return items;
}

}  // namespace perflet::listing
