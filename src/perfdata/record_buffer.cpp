#include "perfdata/record_buffer.h"

#include <algorithm>

#include "base/error.h"

namespace perflet::perfdata {
namespace {

constexpr size_t thread_name_size = 16;

// The longest start of `items` that fits in a record after its count.
template <class Item>
std::span<const Item> fitting(std::span<const Item> items, size_t item_size) {
  constexpr size_t room = Record::largest_size - Record::header_size - sizeof(u64);
  return items.first(std::min(items.size(), room / item_size));
}

}  // namespace

void write_record_header(ByteWriter& out, RecordType type, size_t body_size, u16 misc) {
  out.write<u32>(std::to_underlying(type));
  out.write<u16>(misc);
  out.write<u16>(Record::header_size + body_size);
}

RecordBuffer::RecordBuffer(const perf_event_attr& attribute, ByteOrder order)
    : out_(order), trailer_fields_(attribute.sample_id_all ? attribute.sample_type : 0) {}

void RecordBuffer::add(const Comm& comm, const SampleId& origin) {
  begin(RecordType::comm, comm.is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
  out_.write<s32>(comm.pid);
  out_.write<s32>(comm.tid);
  write_name(comm.name);
  end(origin);
}

void RecordBuffer::add(const Fork& fork, const SampleId& origin) {
  begin(RecordType::fork, fork.is_synthesized ? PERF_RECORD_MISC_FORK_EXEC : 0);
  for (const s32 id : {fork.pid, fork.parent_pid, fork.tid, fork.parent_tid}) out_.write<s32>(id);
  out_.write<u64>(fork.time);
  end(origin);
}

void RecordBuffer::add(const Mmap& map, const SampleId& origin) {
  begin(RecordType::mmap, map, 0);
  write_name(map.path);
  end(origin);
}

void RecordBuffer::add(const Mmap2& map, const SampleId& origin) {
  if (map.build_id.empty()) {
    begin(RecordType::mmap2, map.map, 0);
    out_.write<u32>(map.device_major);
    out_.write<u32>(map.device_minor);
    out_.write<u64>(map.inode);
    out_.write<u64>(map.inode_generation);
  } else {
    begin(RecordType::mmap2, map.map, PERF_RECORD_MISC_MMAP_BUILD_ID);
    out_.write<u8>(map.build_id.size);
    out_.write_zeros(sizeof(u32) - sizeof(u8));
    out_.write_bytes(map.build_id.padded);
  }
  out_.write<u32>(map.protection);
  out_.write<u32>(map.flags);
  write_name(map.map.path);
  end(origin);
}

void RecordBuffer::add(const Ksymbol& symbol, const SampleId& origin) {
  begin(RecordType::ksymbol);
  out_.write<u64>(symbol.address);
  out_.write<u32>(symbol.length);
  out_.write<u16>(symbol.type);
  out_.write<u16>(symbol.flags);
  write_name(symbol.name);
  end(origin);
}

void RecordBuffer::add(const Namespaces& namespaces, const SampleId& origin) {
  begin(RecordType::namespaces);
  out_.write<s32>(namespaces.pid);
  out_.write<s32>(namespaces.tid);
  out_.write<u64>(namespaces.links.size());
  for (const auto [device, inode] : namespaces.links) {
    out_.write<u64>(device);
    out_.write<u64>(inode);
  }
  end(origin);
}

void RecordBuffer::add(const Cgroup& cgroup, const SampleId& origin) {
  begin(RecordType::cgroup);
  out_.write<u64>(cgroup.id);
  write_name(cgroup.path);
  end(origin);
}

void RecordBuffer::add(const LostSamples& lost, const SampleId& origin) {
  begin(RecordType::lost_samples, lost.is_by_filter ? LostSamples::by_filter : 0);
  out_.write<u64>(lost.count);
  end(origin);
}

void RecordBuffer::add(const Record& record, size_t trailer_size, const SampleId& origin) {
  Cursor in = record.body();
  begin(record.type(), record.misc());
  out_.write_bytes(in.take(in.remaining() - trailer_size));
  end(origin);
}

void RecordBuffer::add(const IdIndex& index) {
  for (std::span rest(index.entries); !rest.empty();) {
    const auto entries = fitting(rest, sizeof(IdIndex::Entry));
    rest = rest.subspan(entries.size());

    begin(RecordType::id_index);
    out_.write<u64>(entries.size());
    for (const IdIndex::Entry& entry : entries) {
      out_.write<u64>(entry.id);
      out_.write<u64>(entry.ring);
      out_.write<s64>(entry.cpu);
      out_.write<s64>(entry.tid);
    }
    end();
  }
}

void RecordBuffer::add(const ThreadMap& map) {
  const auto threads = fitting(std::span(map.threads), sizeof(s64) + thread_name_size);
  begin(RecordType::thread_map);
  out_.write<u64>(threads.size());
  for (const ThreadMap::Thread& thread : threads) {
    out_.write<s64>(thread.tid);
    out_.write_text(thread.name, thread_name_size);
  }
  end();
}

void RecordBuffer::add(const CpuMap& map) {
  constexpr u16 as_list = 0;
  begin(RecordType::cpu_map);
  out_.write<u16>(as_list);
  out_.write<u16>(map.cpus.size());
  for (const s32 cpu : map.cpus) out_.write<u16>(cpu);
  end();
}

void RecordBuffer::add(FinishedInit) {
  begin(RecordType::finished_init);
  end();
}

void RecordBuffer::add(FinishedRound) {
  begin(RecordType::finished_round);
  end();
}

void RecordBuffer::begin(RecordType type, u16 misc) {
  start_ = out_.size();
  write_record_header(out_, type, 0, misc);
}

void RecordBuffer::begin(RecordType type, const Mmap& map, u16 misc) {
  begin(type, misc | map.cpu_mode | (map.is_data ? PERF_RECORD_MISC_MMAP_DATA : 0));
  out_.write<s32>(map.pid);
  out_.write<s32>(map.tid);
  for (const u64 word : {map.start, map.length, map.file_offset}) out_.write<u64>(word);
}

void RecordBuffer::write_name(std::string_view name) {
  out_.write_text(name, round_up(name.size() + 1, sizeof(u64)));
}

void RecordBuffer::end(const SampleId& origin) {
  const auto has = [&](u64 field) { return (trailer_fields_ & field) != 0; };
  if (has(PERF_SAMPLE_TID)) {
    out_.write<s32>(origin.pid);
    out_.write<s32>(origin.tid);
  }
  if (has(PERF_SAMPLE_TIME)) out_.write<u64>(origin.time);
  if (has(PERF_SAMPLE_ID)) out_.write<u64>(origin.id);
  if (has(PERF_SAMPLE_STREAM_ID)) out_.write<u64>(origin.stream_id);
  if (has(PERF_SAMPLE_CPU)) {
    out_.write<s32>(origin.cpu);
    out_.write<u32>(0);
  }
  if (has(PERF_SAMPLE_IDENTIFIER)) out_.write<u64>(origin.id);
  end();
}

void RecordBuffer::end() {
  const size_t size = round_up(out_.size() - start_, sizeof(u64));
  if (size > Record::largest_size) {
    throw Error("a record of {} bytes is too long for perf.data", size);
  }
  out_.write_zeros(start_ + size - out_.size());
  out_.write_at<u16>(start_ + offsetof(perf_event_header, size), size);
}

}  // namespace perflet::perfdata
