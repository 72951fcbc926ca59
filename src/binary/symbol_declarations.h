#pragma once

#include "binary/executable.h"
#include "binary/type.h"

namespace perflet::binary {

// What a file's symbols declare: variables, of which just the size is known.
class SymbolDeclarations final : public Declarations {
 public:
  explicit SymbolDeclarations(const Executable& file) : file_(file) {}

  std::optional<Variable> find_global(const std::string& name) const override;
  std::optional<Type> find_type(const std::string& /*name*/) const override { return {}; }
  std::optional<s64> find_enumerator(const std::string& /*name*/) const override { return {}; }

 private:
  const Executable& file_;
};

}  // namespace perflet::binary
