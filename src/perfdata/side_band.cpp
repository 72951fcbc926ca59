#include "perfdata/side_band.h"

// The fields of a braced initialiser are evaluated in order, so each reads as its record's layout.
namespace perflet::perfdata {
namespace {

constexpr size_t mmap_fixed_size = 2 * sizeof(s32) + 3 * sizeof(u64);
constexpr size_t mmap2_extra_size = 32;

}  // namespace

Comm Comm::decode(const Record& record) {
  Cursor in = record.body();
  return {.pid = in.read<s32>(),
          .tid = in.read<s32>(),
          .name = in.read_text(in.remaining()),
          .is_exec = (record.misc() & PERF_RECORD_MISC_COMM_EXEC) != 0};
}

Fork Fork::decode(const Record& record) {
  Cursor in = record.body();
  return {.pid = in.read<s32>(),
          .parent_pid = in.read<s32>(),
          .tid = in.read<s32>(),
          .parent_tid = in.read<s32>(),
          .time = in.read<u64>(),
          .is_synthesized = (record.misc() & PERF_RECORD_MISC_FORK_EXEC) != 0};
}

Mmap Mmap::decode(const Record& record) {
  Cursor in = record.body();
  Mmap map{.cpu_mode = record.cpu_mode(),
           .pid = in.read<s32>(),
           .tid = in.read<s32>(),
           .start = in.read<u64>(),
           .length = in.read<u64>(),
           .file_offset = in.read<u64>(),
           .is_data = (record.misc() & PERF_RECORD_MISC_MMAP_DATA) != 0};
  if (record.type() == RecordType::mmap2) in.skip(mmap2_extra_size);
  map.path = in.read_text(in.remaining());
  return map;
}

Mmap2 Mmap2::decode(const Record& record) {
  Mmap2 result{.map = Mmap::decode(record)};
  Cursor in = record.body();
  in.skip(mmap_fixed_size);

  if ((record.misc() & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
    const auto size = std::min(std::to_integer<size_t>(in.take(sizeof(u32))[0]), BuildId::capacity);
    result.build_id = BuildId::from(in.take(BuildId::capacity).first(size));
  } else {
    result.device_major = in.read<u32>();
    result.device_minor = in.read<u32>();
    result.inode = in.read<u64>();
    result.inode_generation = in.read<u64>();
  }
  result.protection = in.read<u32>();
  result.flags = in.read<u32>();
  return result;
}

std::optional<SampleId> task_in(const Record& record) {
  Cursor in = record.body();
  switch (record.type()) {
    case RecordType::fork:
    case RecordType::exit: {
      const Fork task = Fork::decode(record);
      return SampleId{.pid = task.pid, .tid = task.tid};
    }
    case RecordType::comm:
    case RecordType::mmap:
    case RecordType::mmap2:
    case RecordType::namespaces:
      return SampleId{.pid = in.read<s32>(), .tid = in.read<s32>()};
    default:
      return std::nullopt;
  }
}

Ksymbol Ksymbol::decode(const Record& record) {
  Cursor in = record.body();
  return {.address = in.read<u64>(),
          .length = in.read<u32>(),
          .type = in.read<u16>(),
          .flags = in.read<u16>(),
          .name = in.read_text(in.remaining())};
}

Lost Lost::decode(const Record& record) {
  Cursor in = record.body();
  return {.id = in.read<u64>(), .count = in.read<u64>()};
}

LostSamples LostSamples::decode(const Record& record) {
  return {.count = record.body().read<u64>(), .is_by_filter = (record.misc() & by_filter) != 0};
}

}  // namespace perflet::perfdata
