#include <algorithm>

#include "binary/prologue.h"
#include "binary/x86_64.h"
#include "binary/x86_64_decoder.h"

namespace perflet::binary {
namespace {

using namespace x86_64;
using Kind = Expression::Kind;

bool is_a_move(ZydisMnemonic mnemonic) {
  constexpr std::array moves{ZYDIS_MNEMONIC_MOV,    ZYDIS_MNEMONIC_MOVZX,  ZYDIS_MNEMONIC_MOVSX,
                             ZYDIS_MNEMONIC_MOVSXD, ZYDIS_MNEMONIC_MOVD,   ZYDIS_MNEMONIC_MOVQ,
                             ZYDIS_MNEMONIC_MOVUPS, ZYDIS_MNEMONIC_MOVAPS, ZYDIS_MNEMONIC_MOVDQU,
                             ZYDIS_MNEMONIC_MOVDQA};
  return std::ranges::contains(moves, mnemonic);
}

std::optional<s64> offset_from_stack_pointer(const Expression& address) {
  const Expression stack_pointer = Expression::reg(rsp);
  if (address == stack_pointer) return 0;
  if (address.kind != Kind::add || address.operands[0] != stack_pointer ||
      address.operands[1].kind != Kind::constant) {
    return std::nullopt;
  }
  return address.operands[1].number;
}

// The function's own frame does not exist yet at its entry.
bool points_into_frame(const Expression& value) {
  return offset_from_stack_pointer(value).value_or(0) < 0 ||
         std::ranges::any_of(value.operands, points_into_frame);
}

}  // namespace

Prologue::Prologue(Bytes code, u64 entry) : code_(code), address_(entry) {
  registers_[rsp].stack_offset = 0;
  for (const int number : argument_registers) {
    for (s64 byte = 0; byte < stack_slot; ++byte) {
      registers_[number].bytes[byte] = {Origin::Kind::reg, number, byte};
    }
  }
  for (Register& vector : std::span(registers_).subspan(general_registers)) {
    vector.bytes.fill({Origin::Kind::unknown});
  }
}

bool Prologue::step() {
  const std::optional<Decoded> instruction = Decoded::from(code_);
  if (!instruction) return false;
  const ZydisInstructionCategory category = instruction->meta.category;
  if (category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_UNCOND_BR) return false;

  has_branched_ |= category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_CALL;
  execute(*instruction);
  code_ = code_.subspan(instruction->length);
  address_ += instruction->length;
  return true;
}

void Prologue::execute(const Decoded& instruction) {
  const auto operands = instruction.operands();
  if (instruction.meta.category == ZYDIS_CATEGORY_CALL) {
    registers_[rax] = {};
    for (const int number : argument_registers) registers_[number] = {};
  } else if (instruction.mnemonic == ZYDIS_MNEMONIC_PUSH) {
    // What is pushed is not noted: compilers push any register just to make room.
    if (auto& offset = registers_[rsp].stack_offset) *offset -= stack_slot;
  } else if (is_a_move(instruction.mnemonic)) {
    const Register* source = register_of(operands[1]);
    const std::optional<s64> offset = source != nullptr ? source->stack_offset : std::nullopt;
    write(operands[0], read(operands[1]));
    if (Register* target = register_of(operands[0])) target->stack_offset = offset;
  } else if (!adjust(instruction)) {
    for (const Operand& operand : operands) {
      if (is_written(operand)) write(operand, {});
    }
  }
}

// Arithmetic that leaves a register's meaning known.
bool Prologue::adjust(const Decoded& instruction) {
  const auto operands = instruction.operands();
  Register* target = operands.size() >= 2 ? register_of(operands[0]) : nullptr;
  if (target == nullptr) return false;

  if (instruction.mnemonic == ZYDIS_MNEMONIC_LEA) {
    const std::optional<s64> offset = stack_offset_of(operands[1]);
    write(operands[0], {});
    target->stack_offset = offset;
    return true;
  }
  if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return false;

  const s64 amount = operands[1].imm.value.s;
  const bool shifts =
      instruction.mnemonic == ZYDIS_MNEMONIC_SHR || instruction.mnemonic == ZYDIS_MNEMONIC_SAR;
  if (shifts && amount % 8 == 0 && amount < operands[0].size) {
    // This is how a member is taken from a record in a register.
    const Origins bytes = read(operands[0]);
    write(operands[0], {bytes.begin() + amount / 8, bytes.end()});
    return true;
  }

  std::optional<s64>& offset = target->stack_offset;
  if (instruction.mnemonic == ZYDIS_MNEMONIC_AND) {
    if (offset) *offset &= amount;
    return offset || amount == 1;  // The latter is how clang passes on a bool.
  }
  if (!offset) return false;
  if (instruction.mnemonic == ZYDIS_MNEMONIC_SUB) *offset -= amount;
  if (instruction.mnemonic == ZYDIS_MNEMONIC_ADD) *offset += amount;
  return instruction.mnemonic == ZYDIS_MNEMONIC_SUB || instruction.mnemonic == ZYDIS_MNEMONIC_ADD;
}

Prologue::Register* Prologue::register_of(const Operand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) return nullptr;
  if (const auto number = general_register(operand.reg.value)) return &registers_[*number];

  const ZydisRegisterClass kind = ZydisRegisterGetClass(operand.reg.value);
  const size_t index = general_registers + static_cast<u8>(ZydisRegisterGetId(operand.reg.value));
  const bool is_vector = kind >= ZYDIS_REGCLASS_XMM && kind <= ZYDIS_REGCLASS_ZMM;
  return is_vector && index < registers_.size() ? &registers_[index] : nullptr;
}

std::optional<s64> Prologue::stack_offset_of(const Operand& memory) const {
  if (memory.type != ZYDIS_OPERAND_TYPE_MEMORY || memory.mem.index != ZYDIS_REGISTER_NONE) {
    return std::nullopt;
  }
  const std::optional<int> base = general_register(memory.mem.base);
  if (!base || !registers_[*base].stack_offset) return std::nullopt;
  return *registers_[*base].stack_offset + memory.mem.disp.value;
}

Prologue::Origins Prologue::on_stack(s64 offset, size_t size) const {
  Origins bytes;
  for (s64 at = offset; bytes.size() < size; ++at) {
    const auto stored = stack_.find(at);
    const Origin untouched = at >= 0 ? Origin{Origin::Kind::stack, rsp, at} : Origin();
    bytes.push_back(stored != stack_.end() ? stored->second : untouched);
  }
  return bytes;
}

Prologue::Origins Prologue::read(const Operand& operand) {
  const size_t size = operand.size / 8;
  if (const auto offset = stack_offset_of(operand)) return on_stack(*offset, size);

  const Register* source = register_of(operand);
  const bool is_high_byte =
      operand.reg.value >= ZYDIS_REGISTER_AH && operand.reg.value <= ZYDIS_REGISTER_BH;
  if (source == nullptr || size > source->bytes.size()) return {};
  const auto* first = source->bytes.begin() + (is_high_byte ? 1 : 0);
  return {first, first + size};
}

void Prologue::write(const Operand& operand, Origins bytes) {
  if (Register* target = register_of(operand)) {
    bytes.resize(target->bytes.size(), {Origin::Kind::unknown});
    std::ranges::copy(bytes, target->bytes.begin());
    target->stack_offset.reset();
  } else if (const auto offset = stack_offset_of(operand)) {
    bytes.resize(operand.size / 8, {Origin::Kind::unknown});
    for (s64 at = *offset; const Origin& byte : bytes) stack_[at++] = byte;
  }
}

std::expected<Expression, Prologue::Failure> Prologue::assemble(std::span<const Origin> bytes) {
  const auto has = [&](Origin::Kind kind) {
    return std::ranges::contains(bytes, kind, &Origin::kind);
  };
  if (has(Origin::Kind::unknown)) return std::unexpected(Failure::untraceable);
  if (has(Origin::Kind::unset)) return std::unexpected(Failure::not_yet_stored);

  Expression value;
  for (size_t start = 0, end = 0; start < bytes.size(); start = end) {
    const Origin first = bytes[start];
    for (Origin next = first; end < bytes.size() && bytes[end] == next; ++next.offset) ++end;

    const Expression run =
        first.kind == Origin::Kind::reg
            ? Expression::reg(first.reg).bits(first.offset * 8, (end - start) * 8)
            : Expression::load(Expression::reg(rsp) + first.offset, end - start);
    value = run << start * 8 | std::move(value);
  }
  return value;
}

std::expected<Expression, Prologue::Failure> Prologue::translate(const Expression& now) const {
  if (now.kind == Kind::reg && now.number < general_registers) {
    const Register& source = registers_[now.number];
    if (source.stack_offset) return Expression::reg(rsp) + *source.stack_offset;
    return assemble(std::span(source.bytes).first(now.size));
  }
  if (now.operands.empty()) return now;

  auto left = translate(now.operands[0]);
  if (!left) return left;
  if (now.kind == Kind::load) {
    const std::optional<s64> offset = offset_from_stack_pointer(*left);
    return offset ? assemble(on_stack(*offset, now.size)) : Expression::load(*left, now.size);
  }
  auto right = translate(now.operands[1]);
  return right ? Expression::combine(now.kind, *left, *right) : right;
}

std::optional<Expression> Prologue::from_entry(const Expression& then) const {
  // What was passed on the stack must still be as it was.
  bool is_known = stack_.lower_bound(0) == stack_.end() && registers_[rsp].stack_offset;

  Expression now = then.substitute([&](const Expression& leaf) {
    if (leaf.kind != Kind::reg || !is_known) return leaf;
    if (leaf == Expression::reg(rsp)) return leaf + -*registers_[rsp].stack_offset;
    for (int number = 0; number < general_registers; ++number) {
      const Expression candidate = Expression::reg(number, leaf.size);
      if (translate(candidate) == leaf) return candidate;
    }
    is_known = false;
    return leaf;
  });
  return is_known ? std::optional(std::move(now)) : std::nullopt;
}

std::expected<Expression, Prologue::Failure> Prologue::at_entry(const Expression& now) const {
  auto value = translate(now);
  if (value && points_into_frame(*value)) return std::unexpected(Failure::untraceable);
  return value;
}

}  // namespace perflet::binary
