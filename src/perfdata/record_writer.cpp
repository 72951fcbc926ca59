#include "perfdata/record_writer.h"

#include <algorithm>

namespace perflet::perfdata {
namespace {

// Below this, a copy costs less than a system call.
constexpr size_t shortest_direct_write = size_t{64} << 10;

// What has just been walked or gathered is still in the second-level cache when it is written.
constexpr size_t write_size = size_t{512} << 10;

}  // namespace

RecordWriter::RecordWriter(Writer& writer, ByteOrder order, std::optional<int> compression_level)
    : writer_(writer), compressed_(order) {
  if (compression_level) compressor_.emplace(*compression_level);
}

void RecordWriter::end_batch(const Batch& batch) {
  if (run_.size() >= write_size) end_run();
  if (run_.empty()) return;
  for (const SharedChunk& chunk : batch.chunks) {
    if (run_memory_.empty() || run_memory_.back() != chunk) run_memory_.push_back(chunk);
  }
}

// As in perf's own files, only the kernel's records are compressed.
void RecordWriter::add_copy(Bytes records, bool from_kernel) {
  if (from_kernel || !compressor_) {
    end_run();
    gather(records);
  } else {
    flush();
    writer_.append(records);
  }
}

void RecordWriter::flush() {
  end_run();
  send(gathered_.bytes());
  gathered_.clear();
}

u32 RecordWriter::compression_ratio() const {
  return compressed_size_ == 0 ? 0 : (plain_size_ + compressed_size_ / 2) / compressed_size_;
}

void RecordWriter::add_from_recorder(const Entry& entry) {
  if (entry.record.type() == RecordType::auxtrace) {
    flush();
    auxtrace_records_.push_back({.offset = writer_.size(), .size = entry.record.size()});
  }
  add_copy(entry.bytes(), false);
}

void RecordWriter::end_run() {
  gather(std::exchange(run_, {}));
  run_memory_.clear();
}

void RecordWriter::gather(Bytes records) {
  const bool is_direct = records.size() >= shortest_direct_write;
  if (is_direct || gathered_.size() >= write_size) {
    send(gathered_.bytes());
    gathered_.clear();
  }
  if (is_direct) {
    send(records);
  } else {
    gathered_.write_bytes(records);
  }
}

void RecordWriter::send(Bytes records) {
  if (compressor_) {
    compressed_.clear();
    compressor_->compress(records, compressed_);
    plain_size_ += records.size();
    compressed_size_ += compressed_.size();
    records = compressed_.bytes();
  }
  writer_.append(records);
}

}  // namespace perflet::perfdata
