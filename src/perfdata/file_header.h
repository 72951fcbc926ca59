#pragma once

#include "perfdata/file_layout.h"
#include "perfdata/header.h"

namespace perflet::perfdata {

// The first two words of a recording.
struct Signature {
  static Signature decode(Bytes start);

  ByteOrder order = ByteOrder::native;
  u64 header_size = 0;
  u32 version = 1;  // Counted from 0, as perf prints it.

  bool is_pipe() const { return header_size == pipe_header_size; }
};

// What a recording in the file layout says about itself.
struct FileHeader {
  enum class State { whole, unfinished, cut_in_data, cut_in_features };

  static FileHeader decode(Bytes file);

  // Of a file that is not whole, it has the features that are there.
  Header header;

  // As the file declares it, and what there is of it.
  Extent declared_data;
  Bytes data;

  State state = State::whole;
};

}  // namespace perflet::perfdata
