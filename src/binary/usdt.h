#pragma once

#include <string>
#include <vector>

#include "binary/executable.h"
#include "binary/type.h"

namespace perflet::binary {

// One place of a statically defined probe, from a note of <sys/sdt.h>.
struct Marker {
  // "provider:name"
  std::string name;
  u64 address = 0;

  // The address of a counter that the program tests before it prepares the arguments, or 0.
  u64 semaphore = 0;

  // In the assembler's syntax, as "-4@%edi 8@16(%rbx)".
  std::string operands;
};

std::vector<Marker> markers_in(const Executable& file);

// They are called arg1, arg2 and so on.
std::vector<Variable> arguments_of(const Marker& marker, const Executable& file);

}  // namespace perflet::binary
