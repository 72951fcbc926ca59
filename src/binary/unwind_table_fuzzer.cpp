// Takes arbitrary bytes as unwinding rules, as their index, and as the stack that they unwind.
#include "base/fuzzing.h"
#include "binary/unwind_table.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  using namespace perflet;
  using namespace perflet::binary;
  using Format = UnwindTable::Format;

  const Bytes bytes(data, size);
  constexpr FrameConvention convention{.word_size = 8, .stack_pointer = 7, .frame_pointer = 6};

  for (const auto& [format, index] :
       {std::pair(Format::eh_frame, bytes), {Format::eh_frame, {}}, {Format::debug_frame, {}}}) {
    UnwindTable table(format, {bytes}, {index}, convention.word_size);
    for (const u64 address : {1, 20, 300, 5000}) {
      FrameRegisters registers{.known = ~0U};
      if (const auto rule = table.rule_at(address)) {
        step_out(*rule, convention, {0, bytes}, registers);
      }
    }
  }
  return 0;
}
