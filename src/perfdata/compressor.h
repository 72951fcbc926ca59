#pragma once

#include <memory>

#include "base/byte_writer.h"

struct ZSTD_CCtx_s;

namespace perflet::perfdata {

// Packs records into COMPRESSED records, the type that every perf with zstd reads.
class Compressor {
 public:
  // perf decodes each piece by itself, so each must be a flushed block that fits in a record even
  // if it does not shrink at all.
  static constexpr size_t largest_piece = 63'000;

  static int highest_level();

  explicit Compressor(int level);

  // Appends the compressed records to `out`. `records` may be cut anywhere between them.
  void compress(Bytes records, ByteWriter& out);

 private:
  struct Release {
    void operator()(ZSTD_CCtx_s* context) const;
  };

  std::unique_ptr<ZSTD_CCtx_s, Release> context_;
  Buffer piece_;
};

}  // namespace perflet::perfdata
