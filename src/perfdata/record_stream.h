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
        take({.record = record, .was_compressed = is_decompressing_}, batch);
        return true;
      }
    }
    return read_with_care(batch);
  }

  void release_consumed() { (is_decompressing_ ? other_window_ : window_).release_consumed(); }

  // Once `read` has returned false: where a last record starts that is not all there, or "".
  std::string cut_record() const;

 private:
  void take(const Entry& entry, Batch& batch) {
    batch.hold(window_.chunk);
    batch.entries.push_back(entry);
    window_.rest = window_.rest.subspan(entry.bytes().size());
  }

  bool read_with_care(Batch& batch);
  bool take_if_whole(Batch& batch);
  bool decompress_more();
  void switch_windows();

  // Records come from `window_`. The decompressed stream and the file's own take turns at it.
  Window window_;
  Window other_window_;
  bool is_decompressing_ = false;

  Window::Fill more_;
  ByteOrder order_;
  Decompressor decompressor_;
  const std::byte* piece_ = nullptr;
};

}  // namespace perflet::perfdata
