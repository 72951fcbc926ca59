#pragma once

#include <optional>

#include "stacks/file_search.h"

// Finds the very file that an origin stands for.
namespace perflet::stacks {

struct RecordedCode {
  static RecordedCode of(std::optional<FoundFile> file, Lack otherwise = {});

  std::optional<FoundFile> file;
  std::vector<GElf_Phdr> segments;  // Those that are loaded.
  bool has_code = true;             // Otherwise `file` is only its debug file.

  // Why there is no file.
  Lack lack;
};

RecordedCode find_mapped_file(const Origin& origin, const FileSearch& search);
RecordedCode find_vdso(const Origin& origin, const FileSearch& search);

}  // namespace perflet::stacks
