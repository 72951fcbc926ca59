#pragma once

#include <future>
#include <optional>

#include "perfdata/compressor.h"
#include "perfdata/entry.h"
#include "perfdata/file_layout.h"
#include "perfdata/writer.h"

namespace perflet::perfdata {

// Takes records one at a time and hands them to a Writer in bulk, compressed if that is wanted.
// Records that lie next to each other in the input are not copied on the way. Large amounts are
// written by a second thread, so the Writer must be left alone except after `flush`.
class RecordWriter {
 public:
  RecordWriter(Writer& writer, ByteOrder order, std::optional<int> compression_level);

  void begin_batch(const Batch& batch);

  // For an entry of the latest batch.
  void add(const Entry& entry) {
    const Bytes bytes = entry.bytes();
    const RecordType type = entry.record.type();
    if (!is_from_kernel(type) && (compressor_ || type == RecordType::auxtrace)) [[unlikely]] {
      add_from_recorder(entry);
    } else if (bytes.data() == run_.data() + run_.size()) [[likely]] {
      run_ = {run_.data(), run_.size() + bytes.size()};
    } else {
      end_run();
      run_ = bytes;
    }
  }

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
  void send_gathered();
  void start_sending(Bytes records);
  void finish_sending();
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

  // What the second thread is at, and the memory that it reads.
  ByteWriter sent_copies_;
  std::vector<SharedChunk> sent_memory_;
  std::future<void> sending_;
};

}  // namespace perflet::perfdata
