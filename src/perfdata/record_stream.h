#pragma once

#include "perfdata/decompressor.h"
#include "perfdata/entry.h"

namespace perflet::perfdata {

// Cuts the data of one file or pipe into records. A compressed record is followed by those
// that it completes.
class RecordStream {
 public:
  // `more` continues `data`. It is empty if all is there already.
  RecordStream(Window data, Window::Fill more, ByteOrder order);

  // Adds one entry to `batch`, without its time and event. Returns false at the end.
  bool read(Batch& batch) {
    if (window_.rest.size() >= Record::header_size) [[likely]] {
      const Record record(window_.rest.data(), order_);
      if (is_from_kernel(record.type()) && record.size() >= Record::header_size &&
          record.size() <= window_.rest.size()) [[likely]] {
        take(0, batch);
        return true;
      }
    }
    return read_with_care(batch);
  }

  void leave_compressed() { opens_pieces_ = false; }

  void release_pages() const { (is_decompressing_ ? other_window_ : window_).release_pages(); }

  // Once `read` has returned false: where a last record starts that is not all there, or "".
  std::string cut_record() const;

 private:
  void take(u64 payload_size, Batch& batch) {
    // Each record's place depends on the one before, and the CPU fetches ahead only within a page.
    constexpr size_t lookahead = 4096;
    __builtin_prefetch(window_.rest.data() + lookahead);
    __builtin_prefetch(window_.rest.data() + lookahead + 64);

    // Filled in place: copying one that was just put together stalls on the stores to its parts.
    Entry& entry = batch.entries.emplace_back();
    std::construct_at(&entry.record, window_.rest.data(), order_);
    entry.payload_size = payload_size;
    entry.was_compressed = is_decompressing_;
    decompressed_count_ += is_decompressing_ ? 1 : 0;
    batch.hold(window_.chunk);
    window_.rest = window_.rest.subspan(entry.record.size() + payload_size);
  }

  bool read_with_care(Batch& batch);
  bool take_if_whole(Batch& batch);
  bool decompress_more();
  void switch_windows();

  // Records come from `window_`. The decompressed stream and the file's own take turns at it.
  Window window_;
  Window other_window_;
  bool is_decompressing_ = false;
  bool opens_pieces_ = true;

  Window::Fill more_;
  ByteOrder order_;
  Decompressor decompressor_;
  const std::byte* piece_ = nullptr;
  u64 compressed_size_ = 0;
  u64 decompressed_count_ = 0;
};

}  // namespace perflet::perfdata
