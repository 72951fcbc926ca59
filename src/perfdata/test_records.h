#pragma once

#include <vector>

#include "base/byte_writer.h"
#include "perfdata/record.h"

// Records for tests, including those that perflet only ever reads.
namespace perflet::perfdata {

inline Buffer record_of(RecordType type, const ByteWriter& body) {
  ByteWriter out(body.order());
  out.write<u32>(std::to_underlying(type));
  out.write<u16>(0);
  out.write<u16>(Record::header_size + body.size());
  out.write_bytes(body.bytes());
  return out.release();
}

inline Buffer record_of(RecordType type, const std::vector<u64>& words, ByteOrder order) {
  ByteWriter body(order);
  for (const u64 word : words) body.write<u64>(word);
  return record_of(type, body);
}

}  // namespace perflet::perfdata
