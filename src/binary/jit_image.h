#pragma once

#include "base/byte_writer.h"
#include "binary/jit_dump.h"

namespace perflet::binary {

// An ELF file of functions from one jitdump, with their symbols and lines, for tools that read no
// dumps. Its addresses are its offsets.
class JitImage {
 public:
  struct Finished {
    Buffer file;
    std::array<std::byte, 20> build_id;
  };

  explicit JitImage(const JitDump& dump) : dump_(dump) {}

  // Returns its offset in the file.
  u64 add(const JitDump::Function& function);

  // A function's unwinding rules must lie just after it, so they are kept only if it is alone.
  Finished finish() const;

 private:
  static constexpr u64 text_start = 0x100;

  struct Member {
    const JitDump::Function* function;
    u64 offset;
  };

  Buffer line_table() const;
  Buffer compilation_unit() const;

  const JitDump& dump_;
  std::vector<Member> members_;
  u64 text_end_ = text_start;
};

}  // namespace perflet::binary
