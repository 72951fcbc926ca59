#pragma once

#include <sys/types.h>

#include <string>

#include "base/bytes.h"
#include "base/fd.h"

namespace perflet {

// A result that takes the place of any earlier file only when `publish` is called; until then it
// has a temporary name, and is removed if abandoned. Under sudo it is the invoking user's and is
// made with that user's rights. "-" is stdout; devices and FIFOs are written in place.
class OutputFile {
 public:
  enum class Previous { replace, keep_as_old };

  static OutputFile create(const std::string& path, mode_t mode = 0600);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  void write(Bytes bytes);
  void write_at(u64 offset, Bytes bytes);

  // Gives the file its name. Writing may go on afterwards.
  void publish(Previous previous);

  const std::string& path() const { return path_; }
  int fd() const { return file_.get(); }

 private:
  OutputFile(std::string path, std::string temporary_path, Fd file);

  std::string path_;
  std::string temporary_path_;
  Fd file_;
};

}  // namespace perflet
