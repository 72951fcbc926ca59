// Random programs must give the same result here as in the kernel.
#include <gmock/gmock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <random>

#include "base/fd.h"
#include "ubpf/machine.h"
#include "ubpf/test_instructions.h"

namespace perflet::ubpf {
namespace {

constexpr int stack_slots = 4;
constexpr int steps_in_function = 30;

// Writes programs that the verifier accepts: all is initialised, and jumps only lead forward.
class Generator {
 public:
  Generator(u32 seed, bool uses_v4) : random_(seed), uses_v4_(uses_v4) {}

  // The kernel reports 32 bits of a result, so the program folds the upper half into the lower.
  Code program() && {
    initialise(BPF_REG_0);
    for (int i = 0; i < steps_in_function; ++i) step();
    fold_into(BPF_REG_6);
    const size_t call = code_.size();
    add(call_code);
    for (int number = BPF_REG_1; number <= BPF_REG_5; ++number) load_constant(number);
    fold_into(BPF_REG_0);
    add(BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_0);
    add(BPF_ALU64 | BPF_RSH, BPF_REG_1, 0, 0, 32);
    add(BPF_ALU64 | BPF_MUL, BPF_REG_1, 0, 0, odd_multiplier);
    add(BPF_ALU | BPF_ADD | BPF_X, BPF_REG_0, BPF_REG_1);
    code_.push_back(exit_function);

    code_[call] = call_local(static_cast<s32>(code_.size() - call - 1));
    initialise(BPF_REG_6);
    for (int i = 0; i < steps_in_function; ++i) step();
    fold_into(BPF_REG_0);
    code_.push_back(exit_function);
    return std::move(code_);
  }

 private:
  static constexpr s32 odd_multiplier = 1'000'003;

  int below(int limit) { return static_cast<int>(random_() % limit); }
  int one_of(std::initializer_list<int> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  int any_register() { return below(frame_pointer); }
  s32 any_number() {
    return below(2) == 0 ? static_cast<s32>(random_())
                         : one_of({0, 0, 1, -1, -1, 31, 64, INT32_MIN, INT32_MAX});
  }

  void add(int code, int destination = 0, int source = 0, int offset = 0, s32 immediate = 0) {
    code_.push_back(encode(code, destination, source, offset, immediate));
  }

  void add_with_operand(int code, int offset, s32 immediate) {
    const int destination = any_register();
    if (below(2) == 0) return add(code | BPF_X, destination, any_register(), offset);
    add(code | BPF_K, destination, 0, offset, immediate);
  }

  void load_constant(int number) {
    add(wide_load_code, number, 0, 0, any_number());
    add(0, 0, 0, 0, any_number());
  }

  void initialise(int first_register) {
    load_constant(BPF_REG_0);
    for (int number = first_register; number < frame_pointer; ++number) load_constant(number);
    for (int slot = 1; slot <= stack_slots; ++slot) {
      add(BPF_STX | BPF_MEM | BPF_DW, frame_pointer, any_register(), -8 * slot);
    }
  }

  // Makes one register depend on all the others, and on the stack.
  void fold_into(int total) {
    const auto mix = [&](int number) {
      add(BPF_ALU64 | BPF_MUL, total, 0, 0, odd_multiplier);
      add(BPF_ALU64 | BPF_ADD | BPF_X, total, number);
    };
    for (int number = 0; number < frame_pointer; ++number) {
      if (number != total) mix(number);
    }
    for (int slot = 1; slot <= stack_slots; ++slot) {
      add(BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, frame_pointer, -8 * slot);
      mix(BPF_REG_1);
    }
  }

  void step() {
    const int kind = one_of({BPF_ALU, BPF_ALU64});
    switch (below(8)) {
      case 0:
        return branch();
      case 1:
        return access_stack();
      case 2:
        return update_atomically();
      case 3:
        return convert(kind);
      case 4:
        return add_with_operand(kind | one_of({BPF_DIV, BPF_MOD}), uses_v4_ ? below(2) : 0,
                                any_number() | 1);
      case 5:
        return add_with_operand(kind | one_of({BPF_LSH, BPF_RSH, BPF_ARSH}), 0,
                                below(kind == BPF_ALU ? 32 : 64));
      default:
        return add_with_operand(
            kind | one_of({BPF_ADD, BPF_SUB, BPF_MUL, BPF_OR, BPF_AND, BPF_XOR, BPF_MOV}), 0,
            any_number());
    }
  }

  void convert(int kind) {
    const int target = any_register();
    switch (below(uses_v4_ ? 4 : 2)) {
      case 0:
        return add(kind | BPF_NEG, target);
      case 1:
        return add(BPF_ALU | BPF_END | one_of({BPF_TO_LE, BPF_TO_BE}), target, 0, 0,
                   16 << below(3));
      case 2:
        return add(BPF_ALU64 | BPF_END, target, 0, 0, 16 << below(3));
      default:
        return add(kind | BPF_MOV | BPF_X, target, any_register(),
                   8 << below(kind == BPF_ALU ? 2 : 3));
    }
  }

  // if (condition) step(); else step();
  void branch() {
    const int condition = one_of({BPF_JEQ, BPF_JNE, BPF_JSET, BPF_JGT, BPF_JGE, BPF_JLT, BPF_JLE,
                                  BPF_JSGT, BPF_JSGE, BPF_JSLT, BPF_JSLE});
    const size_t test = code_.size();
    add_with_operand(one_of({BPF_JMP, BPF_JMP32}) | condition, 0, any_number());
    step();
    const size_t skip = code_.size();
    add(BPF_JMP | BPF_JA);
    step();

    code_[test].off = static_cast<s16>(skip - test);
    const auto distance = static_cast<s32>(code_.size() - skip - 1);
    code_[skip] = uses_v4_ && below(2) == 0 ? encode(BPF_JMP32 | BPF_JA, 0, 0, 0, distance)
                                            : encode(BPF_JMP | BPF_JA, 0, 0, distance);
  }

  int stack_offset(int size) { return -size * (1 + below(8 * stack_slots / size)); }

  void access_stack() {
    const int scale = below(4);
    const int size = std::array{BPF_B, BPF_H, BPF_W, BPF_DW}[scale];
    const int offset = stack_offset(1 << scale);
    switch (below(uses_v4_ && size != BPF_DW ? 4 : 3)) {
      case 0:
        return add(BPF_ST | BPF_MEM | size, frame_pointer, 0, offset, any_number());
      case 1:
        return add(BPF_STX | BPF_MEM | size, frame_pointer, any_register(), offset);
      case 2:
        return add(BPF_LDX | BPF_MEM | size, any_register(), frame_pointer, offset);
      default:
        return add(BPF_LDX | sign_extending_mode | size, any_register(), frame_pointer, offset);
    }
  }

  void update_atomically() {
    const int size = one_of({BPF_W, BPF_DW});
    const int operation =
        one_of({BPF_ADD, BPF_OR, BPF_AND, BPF_XOR, BPF_XCHG, BPF_CMPXCHG}) | one_of({0, BPF_FETCH});
    add(BPF_STX | BPF_ATOMIC | size, frame_pointer, any_register(),
        stack_offset(size == BPF_W ? 4 : 8), operation);
  }

  std::mt19937 random_;
  bool uses_v4_;
  Code code_;
};

int bpf(bpf_cmd command, bpf_attr& attributes) {
  return static_cast<int>(syscall(SYS_bpf, command, &attributes, sizeof attributes));
}

// Nothing if the kernel refuses the program.
std::optional<u32> run_in_kernel(const Code& code) {
  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  request.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
  request.insns = address_of(code.data());
  request.insn_cnt = code.size();
  request.license = address_of("MIT");
  const Fd program(bpf(BPF_PROG_LOAD, request));
  if (!program) return std::nullopt;

  std::memset(&request, 0, sizeof request);
  request.test.prog_fd = program.get();
  if (bpf(BPF_PROG_TEST_RUN, request) != 0) return std::nullopt;
  return request.test.retval;
}

TEST(Machine, AgreesWithTheKernel) {
  if (!run_in_kernel({encode(BPF_ALU | BPF_MOV), exit_function})) {
    GTEST_SKIP() << "needs the privilege to load BPF programs";
  }
  const bool has_v4 =
      run_in_kernel({encode(BPF_ALU | BPF_MOV), encode(BPF_JMP32 | BPF_JA), exit_function})
          .has_value();

  constexpr u32 programs = 1000;
  u32 accepted = 0;
  for (u32 seed = 0; seed < programs; ++seed) {
    const Code code = Generator(seed, has_v4).program();
    const u64 result = run(code, {}, {});
    if (const auto expected = run_in_kernel(code)) {
      ++accepted;
      EXPECT_EQ(result, *expected) << "seed " << seed;
    }
  }
  EXPECT_GT(accepted, programs * 9 / 10);
}

}  // namespace
}  // namespace perflet::ubpf
