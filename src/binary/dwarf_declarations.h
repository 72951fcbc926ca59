#pragma once

#include "binary/debug_info.h"
#include "binary/type.h"

namespace perflet::binary {

// The globals, types and enumerators of a program.
class DwarfDeclarations final : public Declarations {
 public:
  // What `home` declares hides what other units do. `undescribed` knows the globals that no unit
  // has. Either may be null.
  DwarfDeclarations(const DebugInfo& info, const Unit* home,
                    const Declarations* undescribed = nullptr)
      : info_(info), home_(home), undescribed_(undescribed) {}

  std::optional<Variable> find_global(const std::string& name) const override;
  std::optional<Type> find_type(const std::string& name) const override;
  std::optional<s64> find_enumerator(const std::string& name) const override;

 private:
  // The entries of a unit that might be meant, each with its full name.
  using Candidates = std::vector<std::pair<std::string, Die>>;
  using Search = std::function<Candidates(const Unit& unit, std::string_view last_part)>;

  std::optional<Die> find(const std::string& name, const Search& search) const;

  const DebugInfo& info_;
  const Unit* home_;
  const Declarations* undescribed_;
};

}  // namespace perflet::binary
