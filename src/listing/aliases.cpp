#include "listing/aliases.h"

#include <unordered_map>
#include <unordered_set>

namespace perflet::listing {
namespace {

using binary::Executable;
using binary::FunctionName;
using binary::FunctionPattern;
using binary::Symbol;
using probe::Function;

// Demangling is slow, and a symbol that has its address to itself is no alias.
std::vector<const Symbol*> possible_aliases(const Executable& file, std::string_view clue) {
  std::unordered_map<u64, std::string_view> first_names;
  std::unordered_set<u64> shared;
  for (const Symbol& symbol : file.symbols()) {
    const auto first = first_names.try_emplace(symbol.entry.st_value, symbol.name).first;
    if (first->second != symbol.name || is_indirect(symbol)) shared.insert(symbol.entry.st_value);
  }

  std::vector<const Symbol*> found;
  for (const Symbol& symbol : file.symbols()) {
    if (is_function(symbol) && GELF_ST_BIND(symbol.entry.st_info) != STB_LOCAL &&
        shared.contains(symbol.entry.st_value) && symbol.name.contains(clue) &&
        !binary::is_fragment(symbol.name)) {
      found.push_back(&symbol);
    }
  }
  return found;
}

Function function_of(const Symbol& symbol, FunctionName name, const Executable& file) {
  probe::Copy copy{symbol.entry.st_value};
  const auto around = is_indirect(symbol) ? std::nullopt : probe::copy_around(file, copy.entry);
  if (around && around->entry == copy.entry) copy = *around;
  return {std::move(name), copy.instance ? copy.instance->file() : "", {copy}};
}

}  // namespace

std::vector<Function> find_with_aliases(const Executable& file, const std::string& pattern) {
  const FunctionPattern wanted(pattern);
  std::vector<Function> functions = probe::find_functions(file, wanted);
  if (!wanted.is_glob()) return functions;

  std::unordered_set<std::string> known;
  for (const Function& function : functions) known.insert(function.name.text());
  for (const Symbol* symbol : possible_aliases(file, wanted.clue().word)) {
    FunctionName name = FunctionName::of_symbol(symbol->name);
    if (wanted.match(name) != FunctionPattern::no_match && known.insert(name.text()).second) {
      functions.push_back(function_of(*symbol, std::move(name), file));
    }
  }
  return functions;
}

}  // namespace perflet::listing
