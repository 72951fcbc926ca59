#include "perfdata/entry.h"

#include <algorithm>

namespace perflet::perfdata {

const SharedChunk& Batch::chunk_of(const Entry& entry) const {
  return *std::ranges::find_if(chunks, [&](const SharedChunk& chunk) {
    return chunk->contains(entry.record.bytes().data());
  });
}

}  // namespace perflet::perfdata
