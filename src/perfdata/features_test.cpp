#include "perfdata/features.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "perfdata/event_names.h"
#include "perfdata/tracepoint_format.h"

namespace perflet::perfdata {
namespace {

using testing::ElementsAre;

constexpr std::string_view exec_format =
    "name: exec\nID: 312\nformat:\n"
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
    "\tfield:__data_loc char[] path;\toffset:8;\tsize:4;\tsigned:0;\n"
    "\tfield:__rel_loc u8[] blob;\toffset:12;\tsize:4;\tsigned:0;\n"
    "\tfield:char comm[TASK_COMM_LEN + 1];\toffset:16;\tsize:17;\tsigned:0;\n"
    "\tfield:const char *const * argv;\toffset:40;\tsize:8;\tsigned:0;\n\n"
    "print fmt: \"%s\", __get_str(path)\n";

TEST(TracepointFormat, DescribesEachKindOfField) {
  using enum TracepointField::Storage;
  using testing::_;
  using testing::FieldsAre;
  const auto format = TracepointFormat::parse(exec_format);

  EXPECT_EQ(format.id, 312);
  EXPECT_EQ(format.print_format, "\"%s\", __get_str(path)");
  EXPECT_THAT(
      format.fields,
      ElementsAre(
          FieldsAre("int common_pid", "common_pid", "int", 4, 4, in_place, true, false, false),
          FieldsAre(_, "path", "char", 8, 4, data_loc, false, true, true),
          FieldsAre(_, "blob", "u8", 12, 4, rel_loc, false, true, false),
          FieldsAre("char comm[TASK_COMM_LEN + 1]", "comm", "char", 16, 17, in_place, false, true,
                    true),
          FieldsAre(_, "argv", "const char *const *", 40, 8, in_place, false, false, false)));
}

TEST(Attribute, IsAsShortAsItsFieldsAllow) {
  Attribute attribute;
  attribute.size = sizeof(perf_event_attr);
  EXPECT_EQ(attribute.shortest_length(), PERF_ATTR_SIZE_VER0);

  attribute.sample_regs_user = 1;
  EXPECT_EQ(attribute.shortest_length(), PERF_ATTR_SIZE_VER3);

  attribute.tail = {std::byte{1}};
  EXPECT_EQ(attribute.shortest_length(), sizeof(perf_event_attr) + sizeof(u64));
}

TEST(Attribute, IsLaidOutAsABigEndianCompilerWould) {
  Attribute attribute;
  attribute.type = 2;
  attribute.disabled = 1;
  attribute.mmap = 1;
  attribute.sample_max_stack = 0x0102;
  ByteWriter out(ByteOrder::big);
  attribute.encode(out, PERF_ATTR_SIZE_VER5);

  const std::string_view bytes = text_of(out.bytes());
  EXPECT_EQ(bytes.substr(0, 8), std::string_view("\0\0\0\x02\0\0\0\x70", 8));
  EXPECT_EQ(bytes.substr(flags_offset, 2), "\x80\x80");
  EXPECT_EQ(bytes.substr(offsetof(perf_event_attr, sample_max_stack), 2), "\x01\x02");
  EXPECT_TRUE(Attribute::decode(out.bytes(), ByteOrder::big).mmap);
}

class Features : public testing::TestWithParam<ByteOrder> {
 protected:
  template <class Section>
  Section round_trip(const Section& section) {
    header.set(section);
    return header.get<Section>().value();
  }

  Header header{.order = GetParam()};
};

INSTANTIATE_TEST_SUITE_P(, Features, testing::Values(ByteOrder::little, ByteOrder::big));

TEST_P(Features, TopologyHasOnlyThePartsThatWereGiven) {
  header.set(CpuCount{.available = 2, .online = 2});
  CpuTopology topology{.sockets = {"0-1"}, .cores = {"0", "1"}};
  EXPECT_TRUE(round_trip(topology).cpus.empty());

  topology.cpus = {{.core = 0}, {.core = 1, .socket = 2, .die = 3}};
  EXPECT_THAT(round_trip(topology).cpus[1], testing::FieldsAre(1, 2, 0));

  topology.dies = {"0-1"};
  EXPECT_THAT(round_trip(topology).cpus[1], testing::FieldsAre(1, 2, 3));
}

TEST_P(Features, MemoryBlocksSurviveAsABitmap) {
  const MemoryTopology topology{.nodes = {{.blocks = {0, 63, 64, 200}}, {.number = 1}}};
  const auto nodes = round_trip(topology).nodes;
  EXPECT_EQ(nodes.at(0).blocks, topology.nodes[0].blocks);
  EXPECT_THAT(nodes.at(1), testing::FieldsAre(1, ElementsAre()));
}

TEST_P(Features, AShortBuildIdKeepsItsLength) {
  const BuildId id = BuildId::from(bytes_of("12345678"));
  const auto files = round_trip(BuildIds{{{.id = id, .path = "/bin/true"}}}).files;
  EXPECT_THAT(files, ElementsAre(testing::FieldsAre(PERF_RECORD_MISC_USER, -1, id, "/bin/true")));
}

TEST_P(Features, TracingDataNamesTracepoints) {
  header.set(TracingData{.systems = {{"sched", {std::string(exec_format)}}}});
  header.events = {
      {perf_event_attr{.type = PERF_TYPE_TRACEPOINT, .config = 312}},
      {perf_event_attr{.type = PERF_TYPE_HARDWARE, .exclude_kernel = 1, .exclude_hv = 1}}};
  name_events(header);

  EXPECT_EQ(header.events[0].name, "sched:exec");
  EXPECT_EQ(header.events[1].name, "cycles:u");
}

TEST_P(Features, AFalseCountIsAnError) {
  header.features[Feature::command_line] = Buffer(16, std::byte{0xff});
  EXPECT_THROW(header.get<CommandLine>(), Error);
}

}  // namespace
}  // namespace perflet::perfdata
