#include "perfdata/compressor.h"

#include <zstd.h>

#include <algorithm>

#include "base/error.h"
#include "perfdata/record_buffer.h"

namespace perflet::perfdata {

static_assert(ZSTD_COMPRESSBOUND(Compressor::largest_piece) <=
              Record::largest_size - Record::header_size);

void Compressor::Release::operator()(ZSTD_CCtx* context) const {
  ZSTD_freeCCtx(context);
}

int Compressor::highest_level() {
  return ZSTD_maxCLevel();
}

Compressor::Compressor(int level)
    : context_(ZSTD_createCCtx()), piece_(Record::largest_size - Record::header_size) {
  if (!context_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level);
}

void Compressor::compress(Bytes records, ByteWriter& out) {
  while (!records.empty()) {
    ZSTD_inBuffer plain{records.data(), std::min(records.size(), largest_piece)};
    ZSTD_outBuffer packed{piece_.data(), piece_.size()};
    const size_t unflushed = ZSTD_compressStream2(context_.get(), &packed, &plain, ZSTD_e_flush);
    if (unflushed != 0) throw Error("cannot compress records: {}", ZSTD_getErrorName(unflushed));

    write_record_header(out, RecordType::compressed, packed.pos);
    out.write_bytes(Bytes(piece_).first(packed.pos));
    records = records.subspan(plain.size);
  }
}

}  // namespace perflet::perfdata
