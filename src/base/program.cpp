#include "base/program.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/text.h"

namespace perflet {
namespace {

bool is_executable(const std::string& path) {
  return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path);
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.contains('/')) return is_executable(name) ? std::optional(name) : std::nullopt;

  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "/usr/bin:/bin", ":")) {
    std::string path = std::filesystem::path(folder) / name;
    if (is_executable(path)) return path;
  }
  return std::nullopt;
}

std::vector<char*> argv_of(std::span<std::string> words) {
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  return argv;
}

}  // namespace perflet
