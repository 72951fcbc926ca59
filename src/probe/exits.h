#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "binary/executable.h"

namespace perflet::probe {

// The instructions at which calls of a function can be seen to end.
//
// The kernel's uretprobe replaces the return address, which ends unwinding there: exceptions abort,
// Go crashes, and sampled stacks are cut. Probes on instructions leave the stack alone.
struct Exits {
  // The file that defines a symbol which `user` imports, and the addresses that it may stand for.
  struct Definition {
    const binary::Executable* file = nullptr;
    std::vector<u64> entries;
  };
  using FindDefinition =
      std::function<Definition(const binary::Executable& user, std::string_view symbol)>;

  // When a tail call is followed into a function that others call too. They are all trapped at its
  // returns then, so even `always` does so only if the callers cannot be found.
  enum class Sharing { never, for_result, always };

  struct Place {
    const binary::Executable* file;
    binary::Instruction instruction;

    // The shared function that a return is in, or that a jump leads to. Otherwise empty.
    std::string shared_function;

    // For a jump: the call will return what is now the first argument.
    bool returns_first_argument = false;

    // For an indirect jump: the code around it, where it goes if it is just a `switch`.
    std::vector<binary::Range> surroundings;
  };

  // `ranges` are the function's own code.
  static Exits of(const binary::Executable& file, u64 entry, std::span<const binary::Range> ranges,
                  Sharing sharing, const FindDefinition& find_definition);

  // The `ret` instructions of the function, and of those that it passes its call on to.
  std::vector<Place> returns;

  // If some tail calls are not followed: the instructions after the function's direct calls,
  // and for its other calls, those jumps.
  std::vector<Place> landings;
  std::vector<Place> escapes;

  // Whether all of them are reached only by calls of this function.
  bool are_its_own = true;
};

}  // namespace perflet::probe
