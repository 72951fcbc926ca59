#pragma once

#include <map>
#include <string>

#include "perfdata/features.h"
#include "perfdata/side_band.h"

namespace perflet::record {

// The files whose code was mapped during a recording.
class MappedFiles {
 public:
  // `time` is by the records' clock.
  void add(const perfdata::Mmap2& mapping, u64 time);

  // Those of the kernel, its modules and the files. A file that has been replaced or written to
  // since it was mapped has none, since its id would be another build's.
  perfdata::BuildIds build_ids() const;

 private:
  struct File {
    u64 inode = 0;
    u64 inode_generation = 0;
    u64 first_mapped = 0;
    bool was_replaced = false;
  };

  std::map<std::string, File, std::less<>> files_;
};

}  // namespace perflet::record
