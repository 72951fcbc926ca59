#include "stacks/processor.h"

#include <bit>

namespace perflet::stacks {
namespace {

using Register = Processor::Register;

constexpr u8 none = Processor::unnumbered;

constexpr auto x86_64_registers = std::to_array<Register>({
    {"AX", 0},    {"BX", 3},    {"CX", 2},    {"DX", 1},       {"SI", 4},    {"DI", 5},
    {"BP", 6},    {"SP", 7},    {"IP", 16},   {"FLAGS", none}, {"CS", none}, {"SS", none},
    {"DS", none}, {"ES", none}, {"FS", none}, {"GS", none},    {"R8", 8},    {"R9", 9},
    {"R10", 10},  {"R11", 11},  {"R12", 12},  {"R13", 13},     {"R14", 14},  {"R15", 15},
});

// The same bits, but DWARF numbers the first nine otherwise.
constexpr auto i386_registers = [] {
  auto registers = x86_64_registers;
  for (size_t bit = 0; const u8 number : {0, 3, 1, 2, 6, 7, 5, 4, 8}) {
    registers[bit++].number = number;
  }
  return registers;
}();

constexpr auto arm64_registers = std::to_array<Register>({
    {"x0", 0},   {"x1", 1},   {"x2", 2},   {"x3", 3},   {"x4", 4},    {"x5", 5},   {"x6", 6},
    {"x7", 7},   {"x8", 8},   {"x9", 9},   {"x10", 10}, {"x11", 11},  {"x12", 12}, {"x13", 13},
    {"x14", 14}, {"x15", 15}, {"x16", 16}, {"x17", 17}, {"x18", 18},  {"x19", 19}, {"x20", 20},
    {"x21", 21}, {"x22", 22}, {"x23", 23}, {"x24", 24}, {"x25", 25},  {"x26", 26}, {"x27", 27},
    {"x28", 28}, {"x29", 29}, {"lr", 30},  {"sp", 31},  {"pc", none},
});

constexpr Processor x86_64{
    {.word_size = 8, .stack_pointer = 7, .frame_pointer = 6}, x86_64_registers, 8};
constexpr Processor x86_32{
    {.word_size = 4, .stack_pointer = 4, .frame_pointer = 5}, i386_registers, 8};
constexpr Processor arm64{{.word_size = 8,
                           .stack_pointer = 31,
                           .frame_pointer = 29,
                           .link_register = 30,
                           .address_bits = (u64{1} << 48) - 1},
                          arm64_registers,
                          32};

}  // namespace

// A recording that was cut short does not say, and is most likely of a machine like this one.
const Processor* Processor::find(std::string_view arch, u64 abi) {
  const bool is_narrow = abi == PERF_SAMPLE_REGS_ABI_32;
  if (arch.empty() || arch == "x86_64" || (arch.starts_with('i') && arch.ends_with("86"))) {
    return is_narrow ? &x86_32 : &x86_64;
  }
  return (arch == "aarch64" || arch == "arm64") && !is_narrow ? &arm64 : nullptr;
}

binary::FrameRegisters Processor::decode(u64 mask, const perfdata::Words& values) const {
  binary::FrameRegisters decoded;
  for (size_t position = 0; position < values.size(); ++position, mask &= mask - 1) {
    const size_t bit = std::countr_zero(mask);
    const u8 number = bit < registers.size() ? registers[bit].number : unnumbered;
    if (bit == instruction_bit) decoded.instruction = values[position];
    if (number != unnumbered) decoded.set(number, values[position]);
  }
  return decoded;
}

}  // namespace perflet::stacks
