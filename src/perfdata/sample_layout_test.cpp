#include "perfdata/sample_layout.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "perfdata/record_buffer.h"
#include "perfdata/test_records.h"

namespace perflet::perfdata {
namespace {

using testing::FieldsAre;

constexpr u64 all_fields = (PERF_SAMPLE_WEIGHT_STRUCT - 1);

// 0x00000007'00000007 reads as two sevens in either byte order.
constexpr u64 twice(u32 value) {
  return u64{value} << 32 | value;
}

class Layout : public testing::TestWithParam<ByteOrder> {
 protected:
  Sample decode(const perf_event_attr& attribute, const std::vector<u64>& words) {
    bytes = record_of(RecordType::sample, words, GetParam());
    Sample sample;
    SampleLayout(attribute).decode(Record(bytes.data(), GetParam()), sample);
    return sample;
  }

  Buffer bytes;
};

INSTANTIATE_TEST_SUITE_P(, Layout, testing::Values(ByteOrder::little, ByteOrder::big));

TEST_P(Layout, DecodesEveryField) {
  const perf_event_attr attribute{.sample_type = all_fields,
                                  .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX,
                                  .sample_regs_user = 0b101,
                                  .sample_regs_intr = 0b1};
  // clang-format off
  const std::vector<u64> words{
      1, 2, twice(3), 4, 5, 1, 6, twice(7), 8,  // The fields that have a fixed place.
      9,                                        // A counter.
      2, 10, 11,                                // The call chain.
      twice(4),                                 // Four bytes of raw data.
      1, 12, 13, 14, 15,                        // One branch.
      2, 16, 17,                                // User registers.
      16, 0, 0, 8,                              // A stack that is half full.
      18, 19, 20,                               // Weight, data source and transaction.
      0,                                        // No interrupt registers.
      21, 22, 23, 24,                           // Physical address, cgroup and page sizes.
      8, 0};                                    // AUX data.
  // clang-format on
  const Sample it = decode(attribute, words);

  EXPECT_THAT(std::tie(it.id, it.ip, it.tid, it.time, it.address, it.stream_id, it.cpu, it.period),
              FieldsAre(1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_EQ(it.counters[0].total, 9);
  EXPECT_EQ(it.callchain[1], 11);
  EXPECT_EQ(it.branches.hardware_index, 12);
  EXPECT_THAT(it.branches[0], FieldsAre(13, 14, 15));
  EXPECT_EQ(it.user_registers.values[1], 17);
  EXPECT_THAT(std::tie(it.weight, it.data_source, it.transaction, it.physical_address, it.cgroup,
                       it.data_page_size, it.code_page_size),
              FieldsAre(18, 19, 20, 21, 22, 23, 24));
  EXPECT_THAT(std::tuple(it.raw.size(), it.user_stack.size(), it.aux.size()), FieldsAre(4, 8, 8));
  EXPECT_EQ(SampleLayout(attribute).raw_offset(Record(bytes.data(), GetParam())), 14 * sizeof(u64));

  for (std::vector<u64> cut = words; !cut.empty();) {
    cut.pop_back();
    EXPECT_THROW(decode(attribute, cut), Error) << cut.size();
  }
}

TEST_P(Layout, DecodesALoneCounterAndAGroup) {
  perf_event_attr attribute{
      .sample_type = PERF_SAMPLE_READ,
      .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | PERF_FORMAT_LOST};
  const Counters lone = decode(attribute, {1, 2, 3, 4}).counters;
  EXPECT_EQ(lone.time_running, 2);
  EXPECT_THAT(lone[0], FieldsAre(1, 3, 4));

  attribute.read_format |= PERF_FORMAT_GROUP;
  const Counters group = decode(attribute, {2, 9, 1, 2, 3, 4, 5, 6}).counters;
  EXPECT_EQ(group.size(), 2);
  EXPECT_THAT(group[1], FieldsAre(4, 5, 6));
}

TEST_P(Layout, FindsTheTrailerThatABufferWrote) {
  const perf_event_attr attribute{.sample_type = all_fields & ~PERF_SAMPLE_IDENTIFIER,
                                  .sample_id_all = 1};
  const SampleId origin{.pid = 1, .tid = 2, .time = 3, .id = 4, .stream_id = 5, .cpu = 6};
  const BuildId id = BuildId::from(bytes_of("0123456789abcdef"));
  RecordBuffer records(attribute, GetParam());
  records.add(Mmap2{.map = {.start = 7, .path = "/bin/cat"}, .build_id = id, .flags = 8}, origin);

  const Record record(records.bytes().data(), GetParam());
  const SampleLayout layout(attribute);
  EXPECT_EQ(layout.trailer(record), origin);
  EXPECT_THAT(std::pair(layout.id(record), layout.time(record)), FieldsAre(4, 3));

  const auto map = Mmap2::decode(record);
  EXPECT_THAT(std::tie(map.map.start, map.map.path, map.build_id, map.flags),
              FieldsAre(7, "/bin/cat", id, 8));
}

TEST_P(Layout, IgnoresJunkAfterTheTrailerOfAnOversizedRecord) {
  const SampleLayout layout({.sample_type = PERF_SAMPLE_TIME, .sample_id_all = 1});
  bytes = record_of(RecordType::bpf_event, {0, 0, 42, 666}, GetParam());
  EXPECT_EQ(layout.trailer(Record(bytes.data(), GetParam())).time, 42);
}

}  // namespace
}  // namespace perflet::perfdata
