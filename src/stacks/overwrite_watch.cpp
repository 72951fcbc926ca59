#include "stacks/overwrite_watch.h"

#include "base/clock.h"
#include "base/files.h"

namespace perflet::stacks {

OverwriteWatch::OverwriteWatch(const FoundFile& file) : file_(file) {
  if (stat(file_.path.c_str(), &latest_) == 0) size_ = latest_.st_size;
}

bool OverwriteWatch::is_overwritten() const {
  const std::scoped_lock lock(mutex_);
  struct stat status{};
  const bool is_same_file = stat(file_.path.c_str(), &status) == 0 &&
                            status.st_dev == latest_.st_dev && status.st_ino == latest_.st_ino;
  if (!is_same_file || (status.st_size == latest_.st_size &&
                        nanoseconds(status.st_mtim) == nanoseconds(latest_.st_mtim))) {
    return is_overwritten_;
  }

  // The same build may have been copied there again.
  latest_ = status;
  const auto elf = binary::ElfFile::open(open_regular_file(file_.path));
  is_overwritten_ =
      status.st_size != size_ || !elf || !file_.has_id(perfdata::BuildId::from(elf->build_id()));
  return is_overwritten_;
}

}  // namespace perflet::stacks
