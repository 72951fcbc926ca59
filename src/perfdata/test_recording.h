#pragma once

#include <zstd.h>

#include "base/temporary_folder.h"
#include "perfdata/features.h"
#include "perfdata/file_writer.h"
#include "perfdata/reader.h"
#include "perfdata/test_records.h"

namespace perflet::perfdata {

// A recording of two events with the ids 1 and 2, which can be saved in any layout.
class TestRecording {
 public:
  explicit TestRecording(ByteOrder order = ByteOrder::native)
      : header{.order = order}, data(order) {
    const perf_event_attr attribute{
        .type = PERF_TYPE_SOFTWARE,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TIME,
        .sample_id_all = 1};
    header.events = {{attribute, {1}, "first"}, {attribute, {2}, "second"}};
  }

  void add(RecordType type, const std::vector<u64>& words = {}) {
    data.write_bytes(record_of(type, words, header.order));
  }

  void add_sample(u64 time, u64 ip = 0, u64 id = 1) { add(RecordType::sample, {id, ip, time}); }

  // Replaces the data by pieces of one frame, cut without regard to the records.
  void compress(RecordType type, size_t piece_size) {
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd(ZSTD_createCCtx(),
                                                                    ZSTD_freeCCtx);
    const Buffer plain = data.release();
    Buffer packed(ZSTD_compressBound(piece_size));
    for (size_t at = 0; at < plain.size(); at += piece_size) {
      ZSTD_inBuffer in{&plain[at], std::min(piece_size, plain.size() - at)};
      ZSTD_outBuffer out{packed.data(), packed.size()};
      ZSTD_compressStream2(zstd.get(), &out, &in, ZSTD_e_flush);

      ByteWriter body(header.order);
      if (type == RecordType::compressed2) body.write<u64>(out.pos);
      body.write_bytes(Bytes(packed).first(out.pos));
      if (type == RecordType::compressed2) body.write_zeros(-out.pos % sizeof(u64));
      data.write_bytes(record_of(type, body));
    }
  }

  ReadOptions save_as_file(const std::string& name = "perf.data", bool finishes = true) const {
    OutputFile file = create(name);
    FileWriter writer(file, header);
    writer.append(data.bytes());
    Header described = header;
    described.set(EventDescriptions{header.events});
    if (finishes) writer.finish(described);
    return {file.path()};
  }

  ReadOptions save_as_pipe() const {
    ByteWriter out(header.order);
    out.write<u64>(file_magic);
    out.write<u64>(pipe_header_size);
    for (const Event& event : header.events) {
      ByteWriter body(header.order);
      event.attribute.encode(body, event.attribute.shortest_length());
      for (const u64 id : event.ids) body.write<u64>(id);
      out.write_bytes(record_of(RecordType::attribute, body));
    }
    out.write_bytes(data.bytes());
    return save("perf.pipe", out.bytes());
  }

  ReadOptions save(const std::string& name, Bytes bytes) const {
    OutputFile file = create(name);
    file.write(bytes);
    return {file.path()};
  }

  Header header;
  ByteWriter data;
  TemporaryFolder folder;

 private:
  OutputFile create(const std::string& name) const {
    OutputFile file = OutputFile::create(folder.path() / name);
    file.publish();
    return file;
  }
};

}  // namespace perflet::perfdata
