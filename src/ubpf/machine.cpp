#include "ubpf/machine.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <deque>

#include "base/text.h"
#include "ubpf/arithmetic.h"

namespace perflet::ubpf {
namespace {

// Reading the clock is a system call, which costs as much as about 100 steps.
constexpr u64 steps_between_clock_checks = 16384;

using Registers = std::array<u64, frame_pointer + 1>;

struct Frame {
  alignas(u64) std::array<std::byte, frame_size> stack{};
  Registers callers_registers{};
  size_t return_to = 0;
};

std::chrono::nanoseconds processor_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

class Machine {
 public:
  Machine(std::span<const Instruction> code, const HostFunctions& functions, Invocation invocation)
      : code_(code),
        functions_(functions),
        memory_(std::move(invocation.memory)),
        budget_(invocation.budget),
        current_(invocation.entry),
        next_(invocation.entry) {
    std::ranges::copy(invocation.arguments, &registers_[BPF_REG_1]);
  }

  u64 run() {
    try {
      enter_function();
      for (u64 steps = 1; !frames_.empty(); ++steps) {
        execute(fetch());
        if (steps % steps_between_clock_checks == 0) check_budget();
      }
    } catch (const Error& error) {
      throw Fault(error, current_);
    }
    return registers_[BPF_REG_0];
  }

 private:
  void check_budget() const {
    if (processor_time() - started_ < budget_) return;
    throw Error("still running after {}: is it an endless loop?",
                count_of(budget_.count(), "second"));
  }

  const Instruction& fetch() {
    if (next_ >= code_.size()) throw Error("the code ends without an exit");
    current_ = next_++;
    return code_[current_];
  }

  u64 read(size_t number) const {
    if (number >= registers_.size()) throw Error("there is no register r{}", number);
    return registers_[number];
  }

  void write(size_t number, u64 value) {
    if (number >= frame_pointer) throw Error("cannot write to the register r{}", number);
    registers_[number] = value;
  }

  u64 operand(const Instruction& instruction) const {
    return BPF_SRC(instruction.code) == BPF_X ? read(instruction.src_reg) : s64{instruction.imm};
  }

  void execute(const Instruction& instruction) {
    switch (BPF_CLASS(instruction.code)) {
      case BPF_ALU:
        return compute<u32>(instruction);
      case BPF_ALU64:
        return compute<u64>(instruction);
      case BPF_JMP32:
        return branch<u32>(instruction);
      case BPF_JMP:
        return transfer_control(instruction);
      case BPF_LD:
        return load_wide(instruction);
      default:
        return access_memory(instruction);
    }
  }

  template <class Word>
  void compute(const Instruction& instruction) {
    const u64 value = read(instruction.dst_reg);
    write(instruction.dst_reg, BPF_OP(instruction.code) == BPF_END
                                   ? reorder_bytes(instruction, value)
                                   : calculate<Word>(instruction, value, operand(instruction)));
  }

  void load_wide(const Instruction& low) {
    if (low.code != wide_load_code || low.src_reg != 0) throw invalid(low);
    if (next_ == code_.size() || code_[next_].code != 0) {
      throw Error("a wide load lacks its second half");
    }
    const Instruction& high = code_[next_++];
    write(low.dst_reg, static_cast<u64>(high.imm) << 32 | static_cast<u32>(low.imm));
  }

  void access_memory(const Instruction& instruction) {
    switch (BPF_SIZE(instruction.code)) {
      case BPF_B:
        return access<u8>(instruction);
      case BPF_H:
        return access<u16>(instruction);
      case BPF_W:
        return access<u32>(instruction);
      default:
        return access<u64>(instruction);
    }
  }

  template <class Value>
  void access(const Instruction& instruction) {
    const auto loaded = [&] {
      return load<Value>(
          memory_.readable(read(instruction.src_reg) + instruction.off, sizeof(Value)).data());
    };
    const auto target = [&] {
      return memory_.writable(read(instruction.dst_reg) + instruction.off, sizeof(Value)).data();
    };
    switch (BPF_CLASS(instruction.code) | BPF_MODE(instruction.code)) {
      case BPF_LDX | BPF_MEM:
        return write(instruction.dst_reg, loaded());
      case BPF_LDX | sign_extending_mode:
        return write(instruction.dst_reg, s64{as_signed(loaded())});
      case BPF_ST | BPF_MEM:
        return store<Value>(target(), instruction.imm);
      case BPF_STX | BPF_MEM:
        return store<Value>(target(), read(instruction.src_reg));
      case BPF_STX | BPF_ATOMIC:
        return update_atomically<Value>(instruction, target());
      default:
        throw invalid(instruction);
    }
  }

  template <class Value>
  void update_atomically(const Instruction& instruction, std::byte* target) {
    if (sizeof(Value) < sizeof(u32)) throw invalid(instruction);
    if (address_of(target) % sizeof(Value) != 0) {
      throw Error("an atomic operation at {:#x} is not aligned", address_of(target));
    }

    const std::atomic_ref<Value> shared(*reinterpret_cast<Value*>(target));
    const Value value = read(instruction.src_reg);
    const auto fetched = [&](Value old) {
      if ((instruction.imm & BPF_FETCH) != 0) write(instruction.src_reg, old);
    };
    if (instruction.imm == BPF_XCHG) return fetched(shared.exchange(value));
    if (instruction.imm == BPF_CMPXCHG) {
      Value expected = read(BPF_REG_0);
      shared.compare_exchange_strong(expected, value);
      return write(BPF_REG_0, expected);
    }
    switch (instruction.imm & ~BPF_FETCH) {
      case BPF_ADD:
        return fetched(shared.fetch_add(value));
      case BPF_OR:
        return fetched(shared.fetch_or(value));
      case BPF_AND:
        return fetched(shared.fetch_and(value));
      case BPF_XOR:
        return fetched(shared.fetch_xor(value));
      default:
        throw invalid(instruction);
    }
  }

  void transfer_control(const Instruction& instruction) {
    switch (instruction.code) {
      case BPF_JMP | BPF_EXIT:
        return leave_function();
      case call_code:
        return call(instruction);
      // clang 19 moved the register's number out of the immediate.
      case call_code | BPF_X:
        return call_host(read(instruction.imm != 0 ? instruction.imm : instruction.dst_reg));
      default:
        return branch<u64>(instruction);
    }
  }

  template <class Word>
  void branch(const Instruction& instruction) {
    if (instruction.code == (BPF_JMP32 | BPF_JA)) {
      jump(instruction.imm);
    } else if (instruction.code == (BPF_JMP | BPF_JA) ||
               condition_holds<Word>(instruction, read(instruction.dst_reg),
                                     operand(instruction))) {
      jump(instruction.off);
    }
  }

  void jump(s64 distance) {
    next_ += distance;
    if (next_ >= code_.size()) throw Error("a jump leads outside the code");
    if (next_ > 0 && code_[next_ - 1].code == wide_load_code) {
      throw Error("a jump leads into the middle of a wide load");
    }
  }

  void call(const Instruction& instruction) {
    if (instruction.src_reg == 0) return call_host(static_cast<u32>(instruction.imm));
    if (instruction.src_reg != BPF_PSEUDO_CALL) throw invalid(instruction);
    enter_function();
    jump(instruction.imm);
  }

  void call_host(u64 number) {
    const auto function = functions_.find(number);
    if (function == functions_.end()) throw Error("there is no function number {}", number);

    Arguments arguments;
    std::copy_n(&registers_[BPF_REG_1], arguments.size(), arguments.begin());
    registers_[BPF_REG_0] = function->second(memory_, arguments);
  }

  void enter_function() {
    if (frames_.size() == max_frames) throw Error("calls are nested more than {} deep", max_frames);
    frames_.push_back({.callers_registers = registers_, .return_to = next_});
    const MutableBytes stack = frames_.back().stack;
    memory_.add_writable(stack);
    registers_[frame_pointer] = address_of(stack.data()) + stack.size();
  }

  void leave_function() {
    const Frame& frame = frames_.back();
    std::copy(frame.callers_registers.begin() + BPF_REG_6, frame.callers_registers.end(),
              &registers_[BPF_REG_6]);
    next_ = frame.return_to;
    memory_.remove_last();
    frames_.pop_back();
  }

  std::span<const Instruction> code_;
  const HostFunctions& functions_;
  Memory memory_;
  std::chrono::seconds budget_;
  std::chrono::nanoseconds started_ = processor_time();
  Registers registers_{};
  std::deque<Frame> frames_;  // A deque, since a frame must not move while it is pointed to.
  size_t current_;
  size_t next_;
};

}  // namespace

u64 run(std::span<const Instruction> code, const HostFunctions& functions, Invocation invocation) {
  return Machine(code, functions, std::move(invocation)).run();
}

}  // namespace perflet::ubpf
