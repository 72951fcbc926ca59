#include "perfdata/record_stream.h"

#include <optional>

#include "base/error.h"

namespace perflet::perfdata {
namespace {

// A real record's time or address takes at least a byte to compress. zstd can make 4,000 out of
// one, and sorting holds them all.
constexpr u64 most_records_per_byte = 16;
constexpr u64 free_records = 1'000'000;

// Recorders do not compress the records that have one, which must be held whole.
constexpr u64 largest_compressed_payload = u64{64} << 20;

u64 payload_size(const Record& record) {
  // simpleperf's tracing data is inside a longer record.
  constexpr size_t bare_tracing_data_size = 16;

  if (record.type() == RecordType::auxtrace) return record.body().read<u64>();
  if (record.type() == RecordType::tracing_data && record.size() <= bare_tracing_data_size) {
    return record.body().read<u32>();
  }
  return 0;
}

std::optional<Bytes> compressed_piece(const Record& record) {
  Cursor in = record.body();
  if (record.type() == RecordType::compressed) return in.rest();
  if (record.type() == RecordType::compressed2) return in.take(in.read<u64>());
  return std::nullopt;
}

}  // namespace

RecordStream::RecordStream(Window data, Window::Fill more, ByteOrder order)
    : window_(std::move(data)),
      other_window_(Window::of_stream(window_.chunk->source + ", decompressed")),
      more_(std::move(more)),
      order_(order) {}

std::string RecordStream::cut_record() const {
  const Window& cut = window_.rest.empty() ? other_window_ : window_;
  return cut.rest.empty() ? "" : cut.chunk->locate(cut.rest.data());
}

bool RecordStream::read_with_care(Batch& batch) {
  while (!take_if_whole(batch)) {
    if (is_decompressing_) {
      // The start of a record may stay behind, to be completed by the next piece.
      if (!decompress_more()) switch_windows();
    } else if (!more_ || !window_.extend(more_)) {
      return false;
    }
  }
  return true;
}

bool RecordStream::take_if_whole(Batch& batch) try {
  const size_t available = window_.rest.size();
  if (available < Record::header_size) return false;

  const Record record(window_.rest.data(), order_);
  if (record.size() < Record::header_size) {
    throw Error("a record's size is {}, which is less than its header's", record.size());
  }
  if (record.size() > available) return false;
  if (is_decompressing_ && payload_size(record) > largest_compressed_payload) {
    throw Error("a compressed record exceeds the limit of {} MB", largest_compressed_payload >> 20);
  }
  if (payload_size(record) > available - record.size()) return false;

  const std::optional<Bytes> piece = opens_pieces_ ? compressed_piece(record) : std::nullopt;
  if (piece && is_decompressing_) throw Error("one compressed record is inside another");
  if (piece) {
    decompressor_.feed(*piece);
    compressed_size_ += piece->size();
    piece_ = window_.rest.data();
  }

  take(payload_size(record), batch);
  if (piece) switch_windows();
  return true;
} catch (const Error& error) {
  throw error.within(window_.chunk->locate(window_.rest.data()));
}

bool RecordStream::decompress_more() try {
  if (decompressed_count_ > free_records + most_records_per_byte * compressed_size_) {
    throw Error("compressed data exceeds the limit of {} records for each byte",
                most_records_per_byte);
  }
  return window_.extend([this](MutableBytes out) { return decompressor_.read(out); });
} catch (const Error& error) {
  throw error.within(other_window_.chunk->locate(piece_));
}

void RecordStream::switch_windows() {
  std::swap(window_, other_window_);
  is_decompressing_ = !is_decompressing_;
}

}  // namespace perflet::perfdata
