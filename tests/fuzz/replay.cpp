// Stands in for libFuzzer: runs a target once on each file in a folder.
#include <filesystem>
#include <print>

#include "base/fuzzing.h"

int main(int argc, char** argv) try {
  using namespace perflet;
  if (argc != 2) throw Error("usage: {} FOLDER", argv[0]);

  const std::filesystem::path folder = argv[1];
  const std::vector<std::string> names = list_folder(folder);
  if (names.empty()) throw Error("{} has no inputs", folder.string());

  for (const std::string& name : names) {
    std::println(stderr, "running {}", name);
    const std::string content = read_file(folder / name);

    // Unlike the string, it has no terminator to hide a read beyond the end.
    const Buffer input(bytes_of(content).begin(), bytes_of(content).end());
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
