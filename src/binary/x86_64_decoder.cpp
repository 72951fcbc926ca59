#include "binary/x86_64_decoder.h"

#include "binary/x86_64.h"

namespace perflet::binary::x86_64 {

std::optional<Decoded> Decoded::from(Bytes code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);

  std::optional<Decoded> decoded(std::in_place);
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &*decoded,
                                           decoded->storage.data()))) {
    decoded.reset();
  }
  return decoded;
}

std::optional<int> general_register(ZydisRegister reg) {
  constexpr std::array in_encoding_order{rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi};

  const int index =
      ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX;
  if (index < 0 || index >= general_registers) return std::nullopt;
  return index < r8 ? in_encoding_order[index] : index;
}

}  // namespace perflet::binary::x86_64
