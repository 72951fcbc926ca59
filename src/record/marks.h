#pragma once

#include "perfdata/record_buffer.h"

// What happens to the recorder itself travels among the kernel's records, so that it is sorted
// with them. These records are never stored.
namespace perflet::record {

enum class Mark : u16 { pause, resume, switch_output };

// The last type that would be the kernel's.
constexpr perfdata::RecordType mark_type{63};

inline void add_mark(perfdata::RecordBuffer& records, Mark mark, u64 time) {
  ByteWriter bare;
  perfdata::write_record_header(bare, mark_type, 0, std::to_underlying(mark));
  records.add(perfdata::Record(bare.bytes().data()), 0, {.time = time});
}

inline Mark mark_in(const perfdata::Record& record) {
  return Mark{record.misc()};
}

}  // namespace perflet::record
