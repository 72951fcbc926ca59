#include "perfdata/decompressor.h"

#include <zstd.h>

#include <new>

#include "base/error.h"

namespace perflet::perfdata {

void Decompressor::Release::operator()(ZSTD_DCtx* context) const {
  ZSTD_freeDCtx(context);
}

void Decompressor::feed(Bytes piece) {
  if (!context_) context_.reset(ZSTD_createDCtx());
  if (!context_) throw std::bad_alloc();
  input_ = piece;
}

size_t Decompressor::read(MutableBytes out) {
  ZSTD_outBuffer output{.dst = out.data(), .size = out.size()};
  while (output.pos == 0 && (!input_.empty() || may_hold_output_)) {
    ZSTD_inBuffer input{.src = input_.data(), .size = input_.size()};
    const size_t result = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_isError(result) != 0) throw Error("cannot decompress: {}", ZSTD_getErrorName(result));

    input_ = input_.subspan(input.pos);
    may_hold_output_ = output.pos == output.size;
  }
  return output.pos;
}

}  // namespace perflet::perfdata
