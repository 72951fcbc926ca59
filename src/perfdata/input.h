#pragma once

#include <ctime>

#include "base/fd.h"
#include "perfdata/file_header.h"
#include "perfdata/record_stream.h"

namespace perflet::perfdata {

// How a recording is stored.
struct Container {
  enum class Layout { file, pipe, directory };

  std::string name;
  Layout layout = Layout::file;
  u32 version = 1;
  timespec modified{};

  // Of all the records, as they are stored; 0 if they are still to arrive.
  u64 size = 0;

  Extent data;
  FileHeader::State state = FileHeader::State::whole;
};

// A recording that has been opened, in any layout.
struct Input {
  // `path` is a file, a FIFO or a directory, or "-" for standard input. Unless `trusts_any_owner`,
  // it must belong to the user or to root.
  static Input open(const std::string& path, bool trusts_any_owner);

  // Records in this machine's byte order, as they arrive, whose header is known already.
  static Input of_records(Fd records, Header header);
  static Input of_records(Window::Fill records, Header header);

  Container container;

  // Has only the byte order if the layout is the pipe's, which sends the rest as records.
  Header header;

  // Several if the layout is the directory's.
  std::vector<RecordStream> streams;
};

}  // namespace perflet::perfdata
