#include "listing/functions.h"

#include <filesystem>
#include <map>
#include <set>

#include "listing/aliases.h"
#include "listing/parameters.h"
#include "probe/stop.h"

namespace perflet::listing {
namespace {

using binary::Executable;
using probe::Copy;
using probe::Function;

std::set<std::string> indirect_names(const Executable& file) {
  std::set<std::string> names;
  for (const binary::Symbol& symbol : file.symbols()) {
    if (is_indirect(symbol)) names.insert(binary::FunctionName::of_symbol(symbol.name).text());
  }
  return names;
}

// One out of line, if any is described.
const binary::Instance* best_described(const Function& function) {
  const Copy& best = *std::ranges::min_element(function.copies, {}, [](const Copy& copy) {
    return std::pair(!copy.instance, copy.is_inlined());
  });
  return best.instance ? &*best.instance : nullptr;
}

class Describer {
 public:
  Describer(const Executable& file, const Query& query, size_t count)
      : file_(file),
        indirect_(indirect_names(file)),
        shows_folders_(query.is_verbose),
        is_detailed_(query.wants_detail(count)) {}

  Item describe(const Function& function) const {
    Item item{function.name.text()};
    if (const binary::Instance* instance = best_described(function)) {
      if (!function.file.empty()) item.remarks.push_back(source_of(function, instance->line()));
      item.rows = parameter_rows(instance->variables_at(instance->entry_point()), is_detailed_,
                                 std::bind_front(&Describer::obstacle, this, std::cref(function)));
      add_result_row(instance->result(), item.rows);
    }

    if (const size_t inlined = std::ranges::count_if(function.copies, &Copy::is_inlined)) {
      item.remarks.push_back(fmt::format("{}inlined in {}",
                                         inlined == function.copies.size() ? "only " : "",
                                         count_of(inlined, "place")));
    }
    if (indirect_.contains(item.name)) item.remarks.emplace_back("indirect");
    return item;
  }

 private:
  std::string source_of(const Function& function, int line) const {
    const std::filesystem::path path = function.file;
    const std::string file = shows_folders_ ? path : path.filename();
    return line > 0 ? fmt::format("{}:{}", file, line) : file;
  }

  std::string obstacle(const Function& function, const probe::Argument& argument) const {
    const probe::StopFinder finder(file_, no_declarations(), {&argument, 1});
    size_t failed_inlined = 0;
    for (const Copy& copy : function.copies) {
      if (copy.is_inlined() && !is_detailed_) continue;
      std::string failure = failure_of([&] { finder.at_start(copy, "its entry"); });
      if (failure.empty()) continue;
      if (!copy.is_inlined()) return failure;
      ++failed_inlined;
    }
    if (failed_inlined == 0) return "";
    return fmt::format("unreadable in {} of the inlined copies", failed_inlined);
  }

  const Executable& file_;
  std::set<std::string> indirect_;
  bool shows_folders_;
  bool is_detailed_;
};

}  // namespace

std::vector<Item> functions(const Executable& file, const Query& query) {
  std::map<std::pair<std::string, std::string>, Function> by_name;
  for (Function& function : query.find_all(std::bind_front(find_with_aliases, std::cref(file)))) {
    by_name.try_emplace({function.name.text(), function.file}, std::move(function));
  }

  const Describer describer(file, query, by_name.size());
  std::vector<Item> items;
  items.reserve(by_name.size());
  for (const auto& [name, function] : by_name) items.push_back(describer.describe(function));
  return items;
}

}  // namespace perflet::listing
