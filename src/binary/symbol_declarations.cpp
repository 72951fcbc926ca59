#include "binary/symbol_declarations.h"

#include "base/text.h"

namespace perflet::binary {

std::optional<Variable> SymbolDeclarations::find_global(const std::string& name) const {
  for (const Symbol& symbol : file_.symbols()) {
    if (is_function(symbol) || cut(symbol.name, "@").first != name) continue;

    const u64 size = symbol.entry.st_size;
    const bool is_a_number = std::has_single_bit(size) && size <= sizeof(u64);
    return Variable{name,
                    is_a_number ? Type::integer(size, false) : Type::integer(1, false).array(size),
                    Location::in_memory(file_.variable_at(symbol.entry.st_value))};
  }
  return std::nullopt;
}

}  // namespace perflet::binary
