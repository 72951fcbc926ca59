#include "perfdata/file_writer.h"

#include <unistd.h>

#include <array>

#include "base/error.h"
#include "perfdata/record_buffer.h"

namespace perflet::perfdata {
namespace {

void write_extent(ByteWriter& out, Extent extent) {
  out.write<u64>(extent.offset);
  out.write<u64>(extent.size);
}

// The events' ids and then the table that points at them, as they are stored at `offset`.
Buffer encode_events(const Header& header, u64 offset) {
  ByteWriter out(header.order);
  for (const Event& event : header.events) {
    for (const u64 id : event.ids) out.write<u64>(id);
  }

  const size_t length = attribute_length(header.events);
  Extent ids{.offset = offset};
  for (const Event& event : header.events) {
    ids = {.offset = ids.end(), .size = event.ids.size() * sizeof(u64)};
    event.attribute.encode(out, length);
    write_extent(out, ids);
  }
  return out.release();
}

void write_bitmap(ByteWriter& out, const Header& header) {
  std::array<u64, feature_bitmap_words> bitmap{};
  for (const auto& [feature, bytes] : header.features) {
    const u8 bit = std::to_underlying(feature);
    bitmap[bit / 64] |= u64{1} << bit % 64;
  }
  for (const u64 word : bitmap) out.write<u64>(word);
}

}  // namespace

FileWriter::FileWriter(OutputFile& file, const Header& header, Features features)
    : file_(file), first_events_(encode_events(header, file_header_size)) {
  if (lseek(file.fd(), 0, SEEK_CUR) != 0) {
    throw Error("cannot write a recording to {}: it is not a file of its own", file.path());
  }

  write(Buffer(file_header_size));
  write_events(header);
  if (features == Features::also_at_the_start) write_early_features(header);
  data_.offset = size_;
  file_.write_at(0, file_header({.order = header.order}));
}

void FileWriter::append(Bytes records) {
  data_.size += write(records).size;
}

void FileWriter::truncate(u64 data_size) {
  data_.size = data_size;
  size_ = data_.end();
  const auto end = static_cast<off_t>(size_);
  if (ftruncate(file_.fd(), end) != 0 || lseek(file_.fd(), end, SEEK_SET) != end) {
    throw Error::system("cannot write {}", file_.path());
  }
}

void FileWriter::finish(const Header& header) {
  // A data size of 0 is the sign of a recorder that was killed.
  if (data_.size == 0) {
    RecordBuffer filler({}, header.order);
    filler.add(FinishedRound{});
    append(filler.bytes());
  }
  write_features(header);
  if (!header.event_types.empty()) event_types_ = write(header.event_types);

  // A table that has grown no longer fits before the data.
  if (encode_events(header, file_header_size) != first_events_) write_events(header);
  file_.write_at(0, file_header(header));
}

Extent FileWriter::write(Bytes bytes) {
  file_.write(bytes);
  return {.offset = std::exchange(size_, size_ + bytes.size()), .size = bytes.size()};
}

void FileWriter::write_events(const Header& header) {
  write(encode_events(header, size_));
  event_entry_size_ = attribute_length(header.events) + sizeof(Extent);
  event_table_.size = header.events.size() * event_entry_size_;
  event_table_.offset = size_ - event_table_.size;
}

// Nothing points at the table of features: it directly follows the data.
void FileWriter::write_features(const Header& header) {
  ByteWriter out(header.order);
  ByteWriter sections;
  const u64 start = size_ + header.features.size() * sizeof(Extent);
  for (const auto& [feature, bytes] : header.features) {
    write_extent(out, {.offset = start + sections.size(), .size = bytes.size()});
    sections.write_bytes(bytes);

    // perf reads text from an empty section all the same. If it finds nonsense there, it gives up
    // on the sections that follow, without which it cannot decompress.
    if (bytes.empty() && header.features.contains(Feature::compression)) {
      sections.write_zeros(sizeof(u64));
    }
  }
  out.write_bytes(sections.bytes());
  write(out.bytes());
}

void FileWriter::write_early_features(const Header& header) {
  ByteWriter out(header.order);
  write_bitmap(out, header);
  const u64 start = write(out.release()).offset;
  write_features(header);

  out.write_zeros(round_up(size_, sizeof(u64)) - size_);
  out.write<u64>(size_ + out.size() - start);
  out.write<u64>(early_features_magic);
  write(out.bytes());
}

Buffer FileWriter::file_header(const Header& header) const {
  ByteWriter out(header.order);
  out.write<u64>(file_magic);
  out.write<u64>(file_header_size);
  out.write<u64>(event_entry_size_);
  write_extent(out, event_table_);
  write_extent(out, data_);
  write_extent(out, event_types_);
  write_bitmap(out, header);
  return out.release();
}

}  // namespace perflet::perfdata
