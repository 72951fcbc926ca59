#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/output_file.h"

namespace perflet::perfdata {

// Where a new recording goes. An earlier one of that name, file or folder, becomes NAME.old when
// the new one is published, as with perf. A folder that holds anything else is never touched.
class Destination {
 public:
  // `input` is never removed: if it is NAME.old itself, the earlier recording is just replaced.
  explicit Destination(const std::string& path, const std::string& input = "");

  OutputFile& file() { return file_; }

  // Whether it can only be written front to back, as standard output and FIFOs can.
  bool is_stream() const { return is_stream_; }

  // With `add_to_folder`, the recording becomes a folder of `data` and what that puts beside it.
  using FolderFiller = std::function<void(const std::filesystem::path& folder)>;
  void publish(const FolderFiller& add_to_folder = nullptr);

 private:
  void set_previous_aside() const;

  std::string path_;
  OutputFile file_;
  bool is_stream_;
  bool keeps_previous_;
};

// The copies of kernels, the host's and any guests', that the recording at `path` has.
std::vector<std::filesystem::path> kcore_folders_in(const std::string& path);

}  // namespace perflet::perfdata
