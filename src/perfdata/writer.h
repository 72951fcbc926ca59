#pragma once

#include "perfdata/header.h"

namespace perflet::perfdata {

// Writes a recording in one of the layouts. Nothing is buffered, so pass many records at once.
class Writer {
 public:
  virtual ~Writer() = default;

  // Whole records, in the header's byte order.
  virtual void append(Bytes records) = 0;

  // The header has gained events or features that the records from here on may need.
  virtual void update(const Header& /*header*/) {}

  // Since the start, events may have gained ids and features may have changed.
  virtual void finish(const Header& header) = 0;

  // The bytes written so far.
  virtual u64 size() const = 0;
};

}  // namespace perflet::perfdata
