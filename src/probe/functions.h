#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binary/executable.h"
#include "binary/function_name.h"
#include "binary/instance.h"

namespace perflet::probe {

// A place where a function starts: out of line, or in an inlined copy.
struct Copy {
  bool is_inlined() const { return instance && instance->is_inlined(); }

  u64 entry = 0;
  std::optional<binary::Instance> instance;
  std::string_view symbol;
};

// A function of the source, with all the copies that the compiler has made of it.
struct Function {
  binary::FunctionName name;
  std::string file;  // Empty without debug information.
  std::vector<Copy> copies;
};

// Those that match most closely, in the order of their names, by symbols and by DWARF. `source`,
// unless it is empty, is the end of the path of the file that must declare them.
std::vector<Function> find_functions(const binary::Executable& file,
                                     const binary::FunctionPattern& pattern,
                                     std::string_view source = "");

// The copy out of line that has `address`.
std::optional<Copy> copy_around(const binary::Executable& file, u64 address);

// All of a copy's code, its cold part included.
std::vector<binary::Range> ranges_of(const Copy& copy, const binary::Executable& file);

// The instructions of a copy out of line, or of the one that holds an inlined copy.
std::vector<binary::Instruction> code_around(const Copy& copy, const binary::Executable& file);

// A symbol's address, or if it is indirect, those of its implementations.
std::vector<u64> entries_of(const binary::Symbol& symbol, const binary::Executable& file);

// The functions that an indirect function's resolver chooses from.
std::vector<u64> implementations_of(u64 resolver, const binary::Executable& file);

}  // namespace perflet::probe
