// Takes arbitrary bytes as a jitdump, and makes an ELF file of all its functions.
#include "base/fuzzing.h"
#include "binary/jit_image.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) try {
  using namespace perflet::binary;
  const JitDump dump({data, size});

  JitImage image(dump);
  for (const JitDump::Function& function : dump.functions()) {
    image.add(function);
    if (!function.code.empty()) dump.rule_at(dump.offset_of(function));
  }
  if (!dump.functions().empty()) image.finish();
  return 0;
} catch (const perflet::Error&) {
  return 0;
}
