#pragma once

#include "ubpf/instruction.h"

namespace perflet::ubpf {

using Code = std::vector<Instruction>;

inline Instruction encode(int code, int destination = 0, int source = 0, int offset = 0,
                          s32 immediate = 0) {
  return {static_cast<u8>(code), static_cast<u8>(destination), static_cast<u8>(source),
          static_cast<s16>(offset), immediate};
}

inline Instruction call_local(s32 distance) {
  return encode(call_code, 0, BPF_PSEUDO_CALL, 0, distance);
}

inline const Instruction exit_function = encode(BPF_JMP | BPF_EXIT);

}  // namespace perflet::ubpf
