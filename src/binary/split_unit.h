#pragma once

#include <memory>

#include "binary/dwarf_units.h"

namespace perflet::binary {

// The rest of a unit that was compiled with -gsplit-dwarf.
class SplitUnit {
 public:
  // From the package, which may be null, or else from the .dwo file that `skeleton` names. That is
  // looked for where it was made, and in each of `folders`. Throws if none has this very unit.
  SplitUnit(const DwarfUnit& skeleton, const DebugSections* package,
            const std::vector<std::string>& folders);

  const DwarfUnit& unit() const { return *unit_; }

 private:
  bool read(const DwarfSections& sections, const DwarfUnit& skeleton);

  std::optional<ElfFile> file_;
  std::optional<DebugSections> sections_;
  std::optional<DwarfUnits> units_;
  const DwarfUnit* unit_ = nullptr;
};

}  // namespace perflet::binary
