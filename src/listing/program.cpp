#include "listing/program.h"

#include "base/log.h"
#include "listing/functions.h"
#include "listing/markers.h"
#include "probe/executable_search.h"

namespace perflet::listing {

std::vector<Item> program_points(const std::string& name, const Query& query) {
  const binary::Executable file(probe::ExecutableSearch().find(name));

  std::optional<std::vector<Item>> names = many_functions(file, query);
  std::vector<Item> items = names ? std::move(*names) : functions(file, query);
  if (!names && !items.empty() && file.debug_info() == nullptr) {
    log::info(
        "{} has no debug information, so only names are known\n"
        "  build it with -g, or install its debug package; $arg1 to $arg6 need neither",
        file.path());
  }
  std::ranges::move(markers(file, query), std::back_inserter(items));

  if (items.empty()) throw query.no_match("function or marker of " + file.path());
  return items;
}

}  // namespace perflet::listing
