#pragma once

#include <optional>

#include "stacks/file_search.h"

// Finds the very file that an origin stands for.
namespace perflet::stacks {

struct RecordedCode {
  std::optional<FoundFile> file;

  // Why there is no file.
  Lack lack;
};

RecordedCode find_mapped_file(const Origin& origin, const FileSearch& search);
RecordedCode find_vdso(const Origin& origin, const FileSearch& search);

}  // namespace perflet::stacks
