#pragma once

#include <sys/types.h>

#include <string>

#include "base/bytes.h"
#include "base/fd.h"

namespace perflet {

// A result that has no name until `publish` is called, so that failing or being killed leaves
// nothing behind and spoils no earlier file. Under sudo it is the invoking user's and is made with
// that user's rights. "-" is stdout; devices and FIFOs are written in place.
class OutputFile {
 public:
  static OutputFile create(const std::string& path, mode_t mode = 0600);

  // For a name that perflet has chosen: whatever has it is replaced, even a FIFO or a device.
  static OutputFile create_regular(const std::string& path, mode_t mode = 0600);

  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  void write(Bytes bytes);
  void write_at(u64 offset, Bytes bytes);

  // Replaces whatever has the name. Writing may go on afterwards.
  void publish() { publish_as(path_); }

  // The same under another name, on the same file system.
  void publish_as(const std::string& path);

  bool is_in_place() const { return temporary_path_.empty(); }
  const std::string& path() const { return path_; }
  int fd() const { return file_.get(); }

 private:
  OutputFile(std::string path, std::string temporary_path, Fd file);

  std::string path_;
  std::string temporary_path_;
  Fd file_;
};

// An unused, hidden name in the folder that `path` is in.
std::string temporary_beside(const std::string& path);

}  // namespace perflet
