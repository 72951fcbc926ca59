#include "stacks/machine.h"

#include <gmock/gmock.h>

#include "perfdata/record_buffer.h"

namespace perflet::stacks {
namespace {

using namespace perfdata;

TEST(AddressSpace, AMappingSplitsTheOneThatItLandsIn) {
  const Origin outer;
  const Origin inner;
  AddressSpace memory;
  memory.map({.start = 100, .end = 200, .file_offset = 1000, .origin = &outer});
  memory.map({.start = 140, .end = 160, .origin = &inner});

  EXPECT_EQ(memory.find(99), nullptr);
  EXPECT_EQ(memory.find(139)->end, 140);
  EXPECT_EQ(memory.find(140)->origin, &inner);
  EXPECT_EQ(memory.find(160)->file_offset, 1060);
  EXPECT_EQ(memory.find(200), nullptr);

  memory.unmap(120, 180);
  EXPECT_EQ(memory.find(119)->origin, &outer);
  EXPECT_EQ(memory.find(150), nullptr);
  EXPECT_EQ(memory.find(180)->file_offset, 1080);
}

class MachineTest : public testing::Test {
 protected:
  void apply(const auto& value) {
    RecordBuffer records(Attribute{});
    records.add(value);
    machine.apply(Record(records.bytes().data()));
  }

  std::string_view name_at(s32 pid, s32 tid, u64 address, u16 mode = PERF_RECORD_MISC_USER) {
    const Region* region = machine.region_at(machine.thread(pid, tid), mode, address);
    return region != nullptr ? std::string_view(region->origin->name) : "";
  }

  Machine machine{Header{}};
};

TEST_F(MachineTest, AChildHasItsParentsNameUntilItTakesAnother) {
  apply(Comm{.pid = 1, .tid = 1, .name = "shell"});
  apply(Fork{.pid = 2, .parent_pid = 1, .tid = 2, .parent_tid = 1});
  EXPECT_EQ(machine.thread(2, 2).name, "shell");

  apply(Comm{.pid = 2, .tid = 2, .name = "ls", .is_exec = true});
  EXPECT_EQ(machine.thread(2, 2).name, "ls");
  EXPECT_EQ(machine.thread(1, 1).name, "shell");
}

TEST_F(MachineTest, ThreadsShareMappingsAndProcessesCopyThem) {
  apply(Mmap{.pid = 1, .tid = 1, .start = 100, .length = 10, .path = "/early"});
  apply(Fork{.pid = 1, .parent_pid = 1, .tid = 2, .parent_tid = 1});
  apply(Fork{.pid = 3, .parent_pid = 1, .tid = 3, .parent_tid = 1});
  apply(Mmap2{.map = {.pid = 1, .tid = 2, .start = 200, .length = 10, .path = "//anon"}});

  EXPECT_EQ(name_at(1, 1, 200), "/tmp/perf-1.map");
  EXPECT_EQ(name_at(3, 3, 100), "/early");
  EXPECT_EQ(name_at(3, 3, 200), "");
}

TEST_F(MachineTest, AProcessIsForgottenSoonAfterItsLastThread) {
  const auto exit_at = [&](u64 seconds, s32 pid, s32 tid) {
    RecordBuffer records(Attribute{});
    records.add(Fork{.pid = pid, .tid = tid});
    Buffer bytes(records.bytes().begin(), records.bytes().end());
    store(bytes.data(), RecordType::exit);
    machine.apply(Record(bytes.data()), seconds * 1'000'000'000);
  };
  apply(Mmap{.pid = 1, .tid = 1, .start = 100, .length = 10, .path = "/code"});
  apply(Fork{.pid = 1, .parent_pid = 1, .tid = 2, .parent_tid = 1});

  exit_at(10, 1, 1);
  exit_at(20, 1, 2);
  EXPECT_EQ(name_at(1, 2, 100), "/code");
  exit_at(30, 7, 7);
  exit_at(40, 8, 8);
  EXPECT_EQ(name_at(1, 1, 100), "");
}

TEST_F(MachineTest, AReusedIdStartsAfresh) {
  apply(Mmap{.pid = 2, .tid = 2, .start = 100, .length = 10, .path = "/old"});
  apply(Fork{.pid = 2, .parent_pid = 1, .tid = 2, .parent_tid = 1});
  EXPECT_EQ(name_at(2, 2, 100), "");
}

TEST_F(MachineTest, ModulesShowThroughAnImageThatSpansThem) {
  constexpr u16 kernel = PERF_RECORD_MISC_KERNEL;
  apply(Mmap{.cpu_mode = kernel, .start = 500, .length = 10, .path = "/lib/nf-log.ko.xz"});
  apply(
      Mmap{.cpu_mode = kernel, .start = 100, .length = ~u64{0}, .path = "[kernel.kallsyms]_text"});

  EXPECT_EQ(name_at(0, 0, 505, kernel), "[nf_log]");
  EXPECT_EQ(name_at(0, 0, 510, kernel), "[kernel.kallsyms]");
}

}  // namespace
}  // namespace perflet::stacks
