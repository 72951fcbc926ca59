#pragma once

#include <string_view>

#include "base/error.h"
#include "scriptlet/code.h"
#include "scriptlet/libbpf.h"

// What the user is told when libbpf or the kernel refuses a scriptlet.
namespace perflet::scriptlet {

// `warnings` are libbpf's.
Error open_failure(std::string_view warnings);
Error load_failure(const bpf_object& object, std::string_view warnings);

struct RefusedProgram {
  std::string_view path;
  std::string_view name;
  const Code& code;
  const bpf_object& object;
};

// `log` is the verifier's, and errno must still be that of the attempt.
Error rejection(const RefusedProgram& program, std::string_view log);

// `record` is null unless the program is on a probe.
Error unknown_argument(const RefusedProgram& program, u32 instruction, const ProbeRecord* record);

}  // namespace perflet::scriptlet
