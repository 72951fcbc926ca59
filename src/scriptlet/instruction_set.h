#pragma once

namespace perflet::scriptlet {

// Versions of BPF, as clang's -mcpu=vN numbers them.
constexpr int portable_instruction_set = 3;

// The newest that the running kernel accepts from this process.
int native_instruction_set();

}  // namespace perflet::scriptlet
