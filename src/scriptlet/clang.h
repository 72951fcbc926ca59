#pragma once

#include <span>
#include <string>
#include <vector>

namespace perflet::scriptlet {

// The clang executable.
class Clang {
 public:
  struct Outcome {
    bool succeeded = false;
    std::string object;
    std::string diagnostics;

    // Every file that was read.
    std::vector<std::string> inputs;
  };

  // `name` is a path, or a program on PATH. Empty means the best that is installed.
  static Clang find(const std::string& name);

  Outcome compile(const std::string& source, std::span<const std::string> flags) const;

  // Compiles, or compiles and links, LLVM's IR.
  Outcome generate(std::string_view ir, std::span<const std::string> flags) const;

  // Changes when the executable is replaced.
  const std::string& identity() const { return identity_; }

 private:
  explicit Clang(std::string path);

  std::string path_;
  std::string identity_;
};

}  // namespace perflet::scriptlet
