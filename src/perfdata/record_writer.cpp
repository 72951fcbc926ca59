#include "perfdata/record_writer.h"

#include <algorithm>

namespace perflet::perfdata {
namespace {

// Starting a thread takes as long as copying some 200 kB.
constexpr size_t shortest_direct_write = size_t{256} << 10;
constexpr size_t write_size = size_t{4} << 20;

}  // namespace

RecordWriter::RecordWriter(Writer& writer, ByteOrder order, std::optional<int> compression_level)
    : writer_(writer), compressed_(order) {
  if (compression_level) compressor_.emplace(*compression_level);
}

void RecordWriter::begin_batch(const Batch& batch) {
  if (run_.size() >= write_size) end_run();

  // A run can start in an earlier batch.
  std::erase_if(run_memory_, [this](const SharedChunk& chunk) {
    return run_.empty() || chunk->bytes.data() + chunk->bytes.size() <= run_.data() ||
           chunk->bytes.data() >= run_.data() + run_.size();
  });
  for (const SharedChunk& chunk : batch.chunks) {
    if (!std::ranges::contains(run_memory_, chunk)) run_memory_.push_back(chunk);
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
  finish_sending();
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
  const Bytes run = std::exchange(run_, {});
  if (run.size() < shortest_direct_write) {
    gather(run);
  } else {
    send_gathered();
    finish_sending();
    sent_memory_ = run_memory_;
    start_sending(run);
  }
}

void RecordWriter::gather(Bytes records) {
  gathered_.write_bytes(records);
  if (gathered_.size() >= write_size) send_gathered();
}

void RecordWriter::send_gathered() {
  if (gathered_.size() == 0) return;
  finish_sending();
  std::swap(gathered_, sent_copies_);
  gathered_.clear();
  start_sending(sent_copies_.bytes());
}

void RecordWriter::start_sending(Bytes records) {
  if (records.size() < shortest_direct_write) return send(records);
  sending_ = std::async(std::launch::async, [this, records] { send(records); });
}

void RecordWriter::finish_sending() {
  if (sending_.valid()) sending_.get();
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
