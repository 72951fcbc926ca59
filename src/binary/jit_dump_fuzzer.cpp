// Takes arbitrary bytes as a jitdump, and makes an ELF file of all its functions.
#include "base/error.h"
#include "binary/jit_image.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace perflet::binary;
  const JitDump dump(std::as_bytes(std::span(data, size)));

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
