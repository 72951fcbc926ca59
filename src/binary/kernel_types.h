#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "binary/type.h"

struct btf;

namespace perflet::binary {

// What the running kernel's BTF says of it, or of one of its modules.
class KernelTypes {
 public:
  struct Function {
    // As they are at the function's first instruction, and at its return.
    std::vector<Variable> parameters;
    Variable result;
  };

  // `module` is empty for the kernel itself. One that has no BTF gets just the kernel's types.
  explicit KernelTypes(const std::string& module);

  // The kernel's own, for libbpf.
  static std::shared_ptr<btf> read_raw();

  // Static functions can share a name, and BTF does not say which is where. Nothing is returned
  // then, unless they agree.
  std::optional<Function> find_function(const std::string& name) const;

  std::optional<Type> find_type(const std::string& name) const;
  std::optional<s64> find_enumerator(const std::string& name) const;

 private:
  std::shared_ptr<btf> base_;
  std::shared_ptr<btf> types_;
  std::unordered_multimap<std::string_view, u32> functions_;
};

}  // namespace perflet::binary
