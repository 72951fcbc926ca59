#pragma once

#include "cli/command.h"
#include "scriptlet/compile.h"

namespace perflet::cli {

// For every command that compiles scriptlets.
inline Option clang_path_option(scriptlet::CompileOptions& compiler) {
  return {0, "clang-path", "PROGRAM", "Compile scriptlets with this clang", assign(compiler.clang)};
}

inline Option clang_opt_option(scriptlet::CompileOptions& compiler) {
  return {0, "clang-opt", "FLAGS", "Pass these flags to clang",
          [&compiler](const std::string& text) {
            for (std::string& flag : scriptlet::split_flags(text)) {
              compiler.flags.push_back(std::move(flag));
            }
          }};
}

}  // namespace perflet::cli
