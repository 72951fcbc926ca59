#pragma once

#include <string>
#include <vector>

namespace perflet::scriptlet {

struct CompileOptions {
  // Empty for the default.
  std::string clang;

  // These follow perflet's own flags, and so override them.
  std::vector<std::string> flags;
};

enum class InstructionSet {
  // Runs on every kernel that perflet supports.
  portable,
  // The newest that the running kernel has. Finding out takes the privilege to load programs.
  native,
};

// The content of a source or an object.
std::string read_scriptlet(const std::string& path);

// The BPF object for the C file at `path`, from the cache if nothing it depends on has changed.
std::string compile(const std::string& path, InstructionSet set, const CompileOptions& options);

// The same for the source that perflet has made of a `--filter`.
std::string compile_filter(const std::string& source, const CompileOptions& options);

// Splits flags as a shell would, but runs no commands.
std::vector<std::string> split_flags(const std::string& text);

}  // namespace perflet::scriptlet
