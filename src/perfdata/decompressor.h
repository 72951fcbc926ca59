#pragma once

#include <memory>

#include "base/bytes.h"

struct ZSTD_DCtx_s;

namespace perflet::perfdata {

// The compressed records of a file are pieces of one zstd frame, which never ends.
class Decompressor {
 public:
  // `piece` must stay valid until `read` has returned 0.
  void feed(Bytes piece);

  // Returns how much it put in `out`, or 0 if it needs another piece.
  size_t read(MutableBytes out);

 private:
  struct Release {
    void operator()(ZSTD_DCtx_s* context) const;
  };

  std::unique_ptr<ZSTD_DCtx_s, Release> context_;
  Bytes input_;
  bool may_hold_output_ = false;
};

}  // namespace perflet::perfdata
