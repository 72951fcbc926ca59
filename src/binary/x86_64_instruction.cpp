#include <algorithm>

#include "binary/instruction.h"
#include "binary/word_search.h"
#include "binary/x86_64.h"
#include "binary/x86_64_decoder.h"

namespace perflet::binary {
namespace {

using namespace x86_64;
using Flow = Instruction::Flow;

Flow flow_of(const Decoded& decoded) {
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_CALL:
      return Flow::call;
    case ZYDIS_CATEGORY_UNCOND_BR:
      return Flow::jump;
    case ZYDIS_CATEGORY_COND_BR:
      return Flow::branch;
    case ZYDIS_CATEGORY_RET:
      return Flow::ret;
    case ZYDIS_CATEGORY_INTERRUPT:
      return Flow::halt;
    default:
      return decoded.mnemonic == ZYDIS_MNEMONIC_UD2 || decoded.mnemonic == ZYDIS_MNEMONIC_HLT
                 ? Flow::halt
                 : Flow::onward;
  }
}

// The kernel refuses some prefixes, and does so silently when it arms a probe at exec. It takes
// some vector instructions for the branches that have the same last opcode byte, and runs those.
// The rest do not do the same when they are single-stepped.
bool kernel_can_probe(const Decoded& decoded) {
  constexpr std::array<u8, 5> refused_prefixes{0x26, 0x2e, 0x36, 0x3e, 0xf0};
  constexpr std::array categories{ZYDIS_CATEGORY_IO, ZYDIS_CATEGORY_SYSCALL,
                                  ZYDIS_CATEGORY_STRINGOP};
  constexpr std::array mnemonics{ZYDIS_MNEMONIC_PUSHFQ, ZYDIS_MNEMONIC_POPFQ,
                                 ZYDIS_MNEMONIC_XBEGIN};
  const auto is_refused = [&](const auto& prefix) {
    return std::ranges::contains(refused_prefixes, prefix.value);
  };

  return decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && flow_of(decoded) != Flow::halt &&
         !std::ranges::contains(categories, decoded.meta.category) &&
         !std::ranges::contains(mnemonics, decoded.mnemonic) &&
         std::ranges::none_of(std::span(decoded.raw.prefixes, decoded.raw.prefix_count),
                              is_refused);
}

bool kernel_emulates(const Decoded& decoded) {
  const bool is_relative = decoded.raw.imm[0].is_relative != 0;
  const bool pushes_a_register = decoded.mnemonic == ZYDIS_MNEMONIC_PUSH &&
                                 decoded.storage[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
  const bool is_short_nop = decoded.mnemonic == ZYDIS_MNEMONIC_NOP && decoded.length == 1;
  return is_relative || pushes_a_register || is_short_nop;
}

bool is_sure_to_finish(const Decoded& decoded) {
  constexpr std::array categories{ZYDIS_CATEGORY_DATAXFER, ZYDIS_CATEGORY_BINARY,
                                  ZYDIS_CATEGORY_LOGICAL,  ZYDIS_CATEGORY_SHIFT,
                                  ZYDIS_CATEGORY_PUSH,     ZYDIS_CATEGORY_CET,
                                  ZYDIS_CATEGORY_NOP,      ZYDIS_CATEGORY_WIDENOP};
  const auto is_harmless = [](const ZydisDecodedOperand& operand) {
    return operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.actions == 0 ||
           operand.mem.base == ZYDIS_REGISTER_RSP ||
           (operand.mem.base == ZYDIS_REGISTER_RIP && !is_written(operand));
  };
  const bool divides =
      decoded.mnemonic == ZYDIS_MNEMONIC_DIV || decoded.mnemonic == ZYDIS_MNEMONIC_IDIV;
  return decoded.mnemonic == ZYDIS_MNEMONIC_LEA ||
         (std::ranges::contains(categories, decoded.meta.category) && !divides &&
          std::ranges::all_of(decoded.operands(), is_harmless));
}

void add_effects(const Decoded& decoded, Instruction& instruction) {
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (!is_written(operand)) continue;
    const bool is_register = operand.type == ZYDIS_OPERAND_TYPE_REGISTER;
    const std::optional<int> number =
        is_register ? general_register(operand.reg.value) : std::nullopt;
    instruction.writes_registers |= number.has_value();
    instruction.writes_memory |= operand.type == ZYDIS_OPERAND_TYPE_MEMORY;
    instruction.moves_stack |= number == rsp;
  }
}

// The opcode's low four bits choose one of eight tests, or its opposite.
std::optional<Expression> condition_of(const Decoded& decoded) {
  const u8 family = decoded.opcode >> 4;
  if (family != (decoded.opcode_map == ZYDIS_OPCODE_MAP_0F ? 8 : 7)) return std::nullopt;

  const auto flag = [](u64 bit) { return Expression::reg(flags).bits(bit, 1); };
  const Expression carry = flag(0);
  const Expression zero = flag(6);
  const Expression sign = flag(7);
  const Expression overflow = flag(11);
  const std::array tests{overflow,
                         carry,
                         zero,
                         carry | zero,
                         sign,
                         flag(2),
                         sign ^ overflow,
                         zero | (sign ^ overflow)};
  return tests[decoded.opcode >> 1 & 7] ^ Expression::constant(decoded.opcode & 1);
}

Expression value_of(const ZydisDecodedOperand& operand, u64 next) {
  const auto content = [](ZydisRegister reg) {
    const std::optional<int> number = general_register(reg);
    return number ? Expression::reg(*number) : Expression();
  };
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) return content(operand.reg.value);

  const auto& memory = operand.mem;
  const Expression base =
      memory.base == ZYDIS_REGISTER_RIP ? Expression::address(next) : content(memory.base);
  const Expression index = Expression::combine(Expression::Kind::multiply, content(memory.index),
                                               Expression::constant(memory.scale));
  return Expression::load(base + index + memory.disp.value);
}

void add_addresses(const Decoded& decoded, Instruction& instruction) {
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_RIP) {
      instruction.reference = instruction.end() + operand.mem.disp.value;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative != 0) {
      instruction.target = instruction.end() + operand.imm.value.s;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !instruction.reference &&
               decoded.mnemonic == ZYDIS_MNEMONIC_MOV) {
      instruction.reference = operand.imm.value.u;
    }
  }
}

}  // namespace

std::optional<Instruction> Instruction::decode(Bytes code, u64 address) {
  const std::optional<Decoded> decoded = Decoded::from(code);
  if (!decoded) return std::nullopt;

  const bool does_nothing =
      decoded->mnemonic == ZYDIS_MNEMONIC_ENDBR64 || decoded->mnemonic == ZYDIS_MNEMONIC_NOP;
  Instruction instruction{.address = address,
                          .size = decoded->length,
                          .flow = flow_of(*decoded),
                          .bears_a_probe = kernel_can_probe(*decoded),
                          .is_emulated = kernel_emulates(*decoded),
                          .is_quiet = is_sure_to_finish(*decoded),
                          .does_nothing = does_nothing,
                          .is_dispatch = (decoded->attributes & ZYDIS_ATTRIB_HAS_NOTRACK) != 0};
  add_effects(*decoded, instruction);
  add_addresses(*decoded, instruction);
  if (instruction.flow == Flow::branch) instruction.condition = condition_of(*decoded);
  if (instruction.flow == Flow::jump && !instruction.target) {
    instruction.destination = value_of(decoded->storage[0], instruction.end());
  }
  return instruction;
}

namespace {

// A file that can be loaded anywhere has addresses only in aligned tables. They are small numbers,
// which other bytes often spell.
bool holds_address(u64 target, Bytes bytes, u64 address, bool is_movable) {
  for (size_t at = find_word(bytes, 0, target); at < bytes.size();
       at = find_word(bytes, at + 1, target)) {
    if (!is_movable || (address + at) % sizeof(u64) == 0) return true;
  }
  return false;
}

std::vector<u64> short_jumps_to(u64 target, Bytes code, u64 address) {
  constexpr u8 jump_opcode = 0xeb;
  constexpr u8 branch_opcode = 0x70;  // The low bits are the condition.
  constexpr size_t size = 2;

  std::vector<u64> jumps;
  for (int distance = INT8_MIN; distance <= INT8_MAX; ++distance) {
    const u64 at = target - distance - size - address;
    if (at >= code.size() || code.size() - at < size) continue;
    const auto [opcode, operand] = load<std::array<u8, size>>(&code[at]);
    if ((opcode == jump_opcode || (opcode & 0xf0) == branch_opcode) &&
        operand == static_cast<u8>(distance)) {
      jumps.push_back(address + at);
    }
  }
  return jumps;
}

}  // namespace

Mentions Mentions::of(u64 target, Bytes bytes, u64 address, bool is_code, bool is_movable) {
  constexpr std::byte call_opcode{0xe8};
  constexpr std::byte jump_opcode{0xe9};
  constexpr u16 branch_opcode = 0x800f;  // The bits that the mask leaves out are the condition.
  constexpr u16 branch_mask = 0xf0ff;

  Mentions mentions{.has_others = holds_address(target, bytes, address, is_movable)};
  if (is_code) mentions.jumps = short_jumps_to(target, bytes, address);

  const u32 first_distance = target - address - sizeof(u32);
  for (size_t at = 0;
       is_code && (at = find_word(bytes, at + 1, first_distance, 1)) < bytes.size();) {
    if (bytes[at - 1] == call_opcode) {
      mentions.calls.push_back(address + at - 1);
    } else if (bytes[at - 1] == jump_opcode) {
      mentions.jumps.push_back(address + at - 1);
    } else if (at >= 2 && (load<u16>(&bytes[at - 2]) & branch_mask) == branch_opcode) {
      mentions.jumps.push_back(address + at - 2);
    } else if (address + at + sizeof(u32) != target) {  // The padding before it ends in zeros.
      mentions.has_others = true;
    }
  }
  return mentions;
}

}  // namespace perflet::binary
