#pragma once

#include <elfutils/libdw.h>

#include <functional>
#include <memory>
#include <optional>

#include "binary/elf_file.h"
#include "binary/expression.h"
#include "binary/range.h"

namespace perflet::binary {

// What .eh_frame and .debug_frame say about the stack at each instruction.
class CallFrames {
 public:
  struct Row {
    // The bytes between the stack pointer and `frame_address`, if that is how it is computed.
    std::optional<s64> depth() const;

    Range range;

    // The stack pointer as it was before the call.
    Expression frame_address;
  };

  // `dwarf` is called only if .eh_frame has no answer, and may give null.
  CallFrames(const ElfFile& elf, std::function<Dwarf*()> dwarf);

  std::optional<Row> row_at(u64 address) const;

 private:
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> for_exceptions_;
  std::function<Dwarf*()> dwarf_;
};

}  // namespace perflet::binary
