#include "listing/functions.h"

#include <filesystem>
#include <map>
#include <set>

#include "base/workers.h"
#include "listing/aliases.h"
#include "listing/parameters.h"
#include "probe/stop.h"

namespace perflet::listing {
namespace {

using binary::Executable;
using binary::FunctionPattern;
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
      item.remarks.push_back(formatted("{}inlined in {}",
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
    return line > 0 ? formatted("{}:{}", file, line) : file;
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
    return formatted("unreadable in {} of the inlined copies", failed_inlined);
  }

  const Executable& file_;
  std::set<std::string> indirect_;
  bool shows_folders_;
  bool is_detailed_;
};

struct NamedSymbol {
  std::string name;
  bool is_indirect = false;
  FunctionPattern::Closeness closeness = FunctionPattern::no_match;
};

// Those that match best. Demangling is most of the time, so it is shared out.
std::vector<NamedSymbol> symbols_named(const Executable& file, const std::string& pattern) {
  constexpr size_t share = 1024;
  const FunctionPattern wanted(pattern);
  const std::span symbols = file.symbols();

  std::vector<NamedSymbol> all(symbols.size());
  const auto name_symbol = [&](const binary::Symbol& symbol) -> NamedSymbol {
    if (!is_function(symbol) || !symbol.name.contains(wanted.clue().word) ||
        binary::is_fragment(symbol.name)) {
      return {};
    }
    const auto name = binary::FunctionName::of_symbol(symbol.name);
    return {name.text(), is_indirect(symbol), pattern == "*" ? 1 : wanted.match(name)};
  };
  Workers(Workers::default_count()).for_each(round_up(all.size(), share) / share, [&](size_t part) {
    for (size_t at = part * share; at < std::min(all.size(), (part + 1) * share); ++at) {
      all[at] = name_symbol(symbols[at]);
    }
  });

  FunctionPattern::Closeness closest = FunctionPattern::no_match + 1;
  for (const NamedSymbol& symbol : all) closest = std::max(closest, symbol.closeness);
  std::erase_if(all, [&](const NamedSymbol& symbol) { return symbol.closeness < closest; });
  return all;
}

}  // namespace

std::optional<std::vector<Item>> many_functions(const Executable& file, const Query& query) {
  std::vector<NamedSymbol> symbols =
      query.find_all(std::bind_front(symbols_named, std::cref(file)));
  std::ranges::sort(symbols, {}, &NamedSymbol::name);
  symbols.erase(std::ranges::unique(symbols, {}, &NamedSymbol::name).begin(), symbols.end());
  if (!query.settles_for_names(symbols.size())) return std::nullopt;

  std::vector<Item> items;
  items.reserve(symbols.size());
  for (NamedSymbol& symbol : symbols) {
    items.push_back({std::move(symbol.name)});
    if (symbol.is_indirect) items.back().remarks.emplace_back("indirect");
  }
  return items;
}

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
