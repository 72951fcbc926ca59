#pragma once

#include <optional>

#include "perfdata/compressor.h"
#include "perfdata/entry.h"
#include "perfdata/file_layout.h"
#include "perfdata/writer.h"

namespace perflet::perfdata {

// Takes records one at a time and hands them to a Writer in bulk, compressed if that is wanted.
// Records that lie next to each other in the input are not copied on the way.
class RecordWriter {
 public:
  RecordWriter(Writer& writer, ByteOrder order, std::optional<int> compression_level);

  // The entry's batch must be given to `end_batch` before it is reused.
  void add(const Entry& entry) {
    const Bytes bytes = entry.bytes();
    if (!is_from_kernel(entry.record.type())) [[unlikely]] {
      add_from_recorder(entry);
    } else if (bytes.data() == run_.data() + run_.size()) [[likely]] {
      run_ = {run_.data(), run_.size() + bytes.size()};
    } else {
      end_run();
      run_ = bytes;
    }
  }

  void end_batch(const Batch& batch);

  // Whole records that need not outlive the call. They are never compressed unless `from_kernel`.
  void add_copy(Bytes records, bool from_kernel = true);

  void flush();

  // Where the AUXTRACE records went.
  const std::vector<Extent>& auxtrace_records() const { return auxtrace_records_; }

  // Of the records that were compressed: their size, over what it became.
  u32 compression_ratio() const;

 private:
  void add_from_recorder(const Entry& entry);
  void end_run();
  void gather(Bytes records);
  void send(Bytes records);

  Writer& writer_;
  Bytes run_;
  std::vector<SharedChunk> run_memory_;
  ByteWriter gathered_;

  std::optional<Compressor> compressor_;
  ByteWriter compressed_;
  u64 plain_size_ = 0;
  u64 compressed_size_ = 0;

  std::vector<Extent> auxtrace_records_;
};

}  // namespace perflet::perfdata
