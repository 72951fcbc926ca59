#include "binary/calls.h"

#include "base/byte_order.h"

namespace perflet::binary {
namespace {

// Of `call *operand`, from its opcode, given the two bytes after that.
size_t indirect_call_size(u8 modrm, u8 sib) {
  const int mode = modrm >> 6;
  const int base = modrm & 7;
  if (mode == 3) return 2;

  const bool has_sib = base == 4;
  const bool is_absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;
  const size_t displacement = mode == 2 || is_absolute ? 4 : mode;
  return 2 + (has_sib ? 1 : 0) + displacement;
}

bool ends_in_x86_call(Bytes code) {
  const auto back = [&](size_t distance) {
    return distance >= 1 && distance <= code.size() ? static_cast<u8>(code[code.size() - distance])
                                                    : u8{0};
  };

  if (back(5) == 0xe8) return true;
  for (size_t size = 2; size <= 7; ++size) {
    const u8 modrm = back(size - 1);
    const bool is_call = back(size) == 0xff && (modrm >> 3 & 7) == 2;
    if (is_call && indirect_call_size(modrm, back(size - 2)) == size) return true;
  }
  return false;
}

// `bl`, or `blr` with or without authentication.
bool ends_in_arm64_call(Bytes code) {
  if (code.size() < sizeof(u32)) return false;
  const auto word = load<u32>(code.last(sizeof(u32)).data(), ByteOrder::little);
  return word >> 26 == 0b100101 || (word & 0xfefff000) == 0xd63f0000;
}

}  // namespace

bool follows_a_call(const ElfFile& file, u64 offset) {
  if (offset > file.image().size()) return false;
  const Bytes code = file.image().first(offset);
  const u16 machine = file.header().e_machine;
  if (machine == EM_X86_64 || machine == EM_386) return ends_in_x86_call(code);
  return machine == EM_AARCH64 && ends_in_arm64_call(code);
}

}  // namespace perflet::binary
