#include "perfdata/sample_layout.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "base/error.h"

namespace perflet::perfdata {
namespace {

constexpr u64 trailer_fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                               PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

constexpr u64 fields_up_to_raw = trailer_fields | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR |
                                 PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
                                 PERF_SAMPLE_RAW;

u8 size_of_words(u64 fields) {
  return std::popcount(fields) * sizeof(u64);
}

SampleLayout::Offsets offsets_for(u64 fields) {
  SampleLayout::Offsets at{.end = Record::header_size};
  const auto place = [&](u64 field, u8& offset) {
    if ((fields & field) == 0) return;
    if (offset == 0) offset = at.end;
    at.end += sizeof(u64);
  };
  place(PERF_SAMPLE_IDENTIFIER, at.id);
  place(PERF_SAMPLE_IP, at.ip);
  place(PERF_SAMPLE_TID, at.tid);
  place(PERF_SAMPLE_TIME, at.time);
  place(PERF_SAMPLE_ADDR, at.address);
  place(PERF_SAMPLE_ID, at.id);
  place(PERF_SAMPLE_STREAM_ID, at.stream_id);
  place(PERF_SAMPLE_CPU, at.cpu);
  place(PERF_SAMPLE_PERIOD, at.period);
  return at;
}

Words read_words(Cursor& in, u64 count, size_t words_each = 1) {
  return {in.take_array(count, words_each * sizeof(u64)), in.order()};
}

Registers read_registers(Cursor& in, size_t count) {
  const auto abi = in.read<u64>();
  return {.abi = abi, .values = read_words(in, abi == PERF_SAMPLE_REGS_ABI_NONE ? 0 : count)};
}

Bytes read_stack(Cursor& in) {
  const Bytes copy = in.take(in.read<u64>());
  return copy.empty() ? copy : Cursor(copy).take(in.read<u64>());
}

// Some kernels overstate the size of three types of record, and leave junk after the trailer.
// Their bodies say where they end.
std::optional<size_t> true_body_size(const Record& record) {
  Cursor in = record.body();
  switch (record.type()) {
    case RecordType::ksymbol:
      in.skip(2 * sizeof(u64));
      in.read_terminated_text();
      break;
    case RecordType::bpf_event:
      in.skip(2 * sizeof(u64));
      break;
    case RecordType::text_poke:
      in.skip(sizeof(u64));
      in.skip(in.read<u16>() + in.read<u16>());
      break;
    default:
      return std::nullopt;
  }
  return round_up(record.body().remaining() - in.remaining(), sizeof(u64));
}

}  // namespace

bool counts_branches(const perf_event_attr& attribute) {
  constexpr u64 branch_counters = u64{1} << 19;
  return (attribute.branch_sample_type & branch_counters) != 0;
}

SampleLayout::SampleLayout(const perf_event_attr& attribute, bool group_counts_branches)
    : fields_(attribute.sample_type),
      read_format_(attribute.read_format),
      fixed_period_(attribute.sample_period),
      at_(offsets_for(fields_)),
      user_register_count_(std::popcount(attribute.sample_regs_user)),
      interrupt_register_count_(std::popcount(attribute.sample_regs_intr)),
      has_branch_index_((attribute.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0),
      has_branch_counters_(group_counts_branches || counts_branches(attribute)) {
  if (!attribute.sample_id_all) return;

  const u64 trailer = fields_ & trailer_fields;
  trailer_size_ = size_of_words(trailer);
  if (has(PERF_SAMPLE_TIME)) time_from_end_ = size_of_words(trailer & ~PERF_SAMPLE_TID);
  if (has(PERF_SAMPLE_IDENTIFIER)) {
    id_from_end_ = sizeof(u64);
  } else if (has(PERF_SAMPLE_ID)) {
    id_from_end_ = size_of_words(trailer & ~(PERF_SAMPLE_TID | PERF_SAMPLE_TIME));
  }
}

size_t SampleLayout::raw_offset(const Record& sample) const {
  Cursor in(sample.bytes(), sample.order());
  in.skip(at_.end);
  if (has(PERF_SAMPLE_READ)) read_counters(in);
  if (has(PERF_SAMPLE_CALLCHAIN)) read_words(in, in.read<u64>());
  return sample.size() - in.remaining();
}

SampleId SampleLayout::trailer(const Record& record) const {
  SampleId origin;
  if (trailer_size_ == 0) return origin;

  Cursor in = record.body();
  if (in.remaining() < trailer_size_) fail_short(record);
  const size_t last_start = in.remaining() - trailer_size_;
  in.skip(std::min(true_body_size(record).value_or(last_start), last_start));

  if (has(PERF_SAMPLE_TID)) {
    origin.pid = in.read<s32>();
    origin.tid = in.read<s32>();
  }
  if (has(PERF_SAMPLE_TIME)) origin.time = in.read<u64>();
  if (has(PERF_SAMPLE_ID)) origin.id = in.read<u64>();
  if (has(PERF_SAMPLE_STREAM_ID)) origin.stream_id = in.read<u64>();
  if (has(PERF_SAMPLE_CPU)) origin.cpu = load<s32>(in.take(sizeof(u64)).data(), in.order());
  if (has(PERF_SAMPLE_IDENTIFIER)) origin.id = in.read<u64>();
  return origin;
}

void SampleLayout::decode(const Record& record, Sample& sample) const {
  if (record.size() < at_.end) fail_short(record);
  const std::byte* start = record.bytes().data();
  const ByteOrder order = record.order();

  sample.cpu_mode = record.cpu_mode();
  if (at_.id != 0) sample.id = load<u64>(start + at_.id, order);
  if (at_.ip != 0) sample.ip = load<u64>(start + at_.ip, order);
  if (at_.tid != 0) {
    sample.pid = load<s32>(start + at_.tid, order);
    sample.tid = load<s32>(start + at_.tid + sizeof(s32), order);
  }
  if (at_.time != 0) sample.time = load<u64>(start + at_.time, order);
  if (at_.address != 0) sample.address = load<u64>(start + at_.address, order);
  if (at_.stream_id != 0) sample.stream_id = load<u64>(start + at_.stream_id, order);
  if (at_.cpu != 0) sample.cpu = load<s32>(start + at_.cpu, order);
  sample.period = at_.period != 0 ? load<u64>(start + at_.period, order) : fixed_period_;

  Cursor in(record.bytes().subspan(at_.end), order);
  if (has(PERF_SAMPLE_READ)) sample.counters = read_counters(in);
  if (has(PERF_SAMPLE_CALLCHAIN)) sample.callchain = read_words(in, in.read<u64>());
  if (has(PERF_SAMPLE_RAW)) sample.raw = in.take(in.read<u32>());
  if (has(~fields_up_to_raw)) decode_after_raw(in, sample);
}

// This is the kernel's order, which is neither that of the bits nor that of its header's comment.
void SampleLayout::decode_after_raw(Cursor in, Sample& sample) const {
  if (has(PERF_SAMPLE_BRANCH_STACK)) sample.branches = read_branches(in);
  if (has(PERF_SAMPLE_REGS_USER)) sample.user_registers = read_registers(in, user_register_count_);
  if (has(PERF_SAMPLE_STACK_USER)) sample.user_stack = read_stack(in);
  if (has(PERF_SAMPLE_WEIGHT_TYPE)) sample.weight = in.read<u64>();
  if (has(PERF_SAMPLE_DATA_SRC)) sample.data_source = in.read<u64>();
  if (has(PERF_SAMPLE_TRANSACTION)) sample.transaction = in.read<u64>();
  if (has(PERF_SAMPLE_REGS_INTR)) {
    sample.interrupt_registers = read_registers(in, interrupt_register_count_);
  }
  if (has(PERF_SAMPLE_PHYS_ADDR)) sample.physical_address = in.read<u64>();
  if (has(PERF_SAMPLE_CGROUP)) sample.cgroup = in.read<u64>();
  if (has(PERF_SAMPLE_DATA_PAGE_SIZE)) sample.data_page_size = in.read<u64>();
  if (has(PERF_SAMPLE_CODE_PAGE_SIZE)) sample.code_page_size = in.read<u64>();
  if (has(PERF_SAMPLE_AUX)) sample.aux = in.take(in.read<u64>());
}

// A group's times come before its counters. A lone counter's come between its total and its id.
Counters SampleLayout::read_counters(Cursor& in) const {
  const auto reads = [&](u64 part) { return (read_format_ & part) != 0; };
  const bool is_group = reads(PERF_FORMAT_GROUP);

  Counters counters;
  Cursor times = in;
  const auto count_or_total = times.read<u64>();
  if (reads(PERF_FORMAT_TOTAL_TIME_ENABLED)) counters.time_enabled = times.read<u64>();
  if (reads(PERF_FORMAT_TOTAL_TIME_RUNNING)) counters.time_running = times.read<u64>();

  if (is_group) {
    in = times;
  } else {
    counters.stride = (in.remaining() - times.remaining()) / sizeof(u64);
  }
  if (reads(PERF_FORMAT_ID)) counters.id_at = counters.stride++;
  if (reads(PERF_FORMAT_LOST)) counters.lost_at = counters.stride++;
  counters.words = read_words(in, is_group ? count_or_total : 1, counters.stride);
  return counters;
}

Branches SampleLayout::read_branches(Cursor& in) const {
  const auto count = in.read<u64>();
  return {.hardware_index = has_branch_index_ ? in.read<u64>() : 0,
          .words = read_words(in, count, sizeof(Branches::Branch) / sizeof(u64)),
          .counters = read_words(in, has_branch_counters_ ? count : 0)};
}

void SampleLayout::fail_short(const Record& record) {
  throw Error("its {} bytes are too few for the fields that its event samples", record.size());
}

}  // namespace perflet::perfdata
