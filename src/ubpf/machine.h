#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>

#include "ubpf/instruction.h"
#include "ubpf/memory.h"

// An interpreter of BPF. It has no verifier, and checks each step as it takes it.
namespace perflet::ubpf {

constexpr size_t frame_size = 512;
constexpr size_t max_frames = 64;

// The registers r1 to r5.
using Arguments = std::array<u64, 5>;

// Must reach what its arguments point to through `Memory`. An `Error` from it becomes a `Fault`.
using HostFunction = std::function<u64(const Memory&, const Arguments&)>;
using HostFunctions = std::map<u64, HostFunction>;

class Fault : public Error {
 public:
  Fault(const Error& cause, size_t instruction) : Error(cause), instruction_(instruction) {}

  // The index of the instruction that could not be carried out.
  size_t instruction() const { return instruction_; }

 private:
  size_t instruction_;
};

struct Invocation {
  size_t entry = 0;
  Arguments arguments{};

  // The stack is added to this.
  Memory memory;

  // Processor time, so that work in host functions counts and waiting for a slow reader does not.
  std::chrono::seconds budget{3};
};

// Returns r0, or throws a `Fault`.
u64 run(std::span<const Instruction> code, const HostFunctions& functions, Invocation invocation);

}  // namespace perflet::ubpf
