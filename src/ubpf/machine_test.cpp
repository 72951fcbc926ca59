#include "ubpf/machine.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <thread>

#include "base/files.h"
#include "base/text.h"
#include "ubpf/test_instructions.h"

namespace perflet::ubpf {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

const Instruction nothing = encode(BPF_JMP | BPF_JA);

Buffer from_hex(std::string_view digits) {
  Buffer bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    bytes.push_back(std::byte{*parse_integer<u8>(digits.substr(0, 2), 16)});
  }
  return bytes;
}

Invocation with_data(MutableBytes data) {
  Invocation invocation{.arguments = {address_of(data.data()), data.size()}};
  invocation.memory.add_writable(data);
  return invocation;
}

// The result, or the fault after its index. r1 points to `constant`, and function 1 is
// strlen.
std::string outcome(const Code& code, std::string_view constant = "text") {
  Invocation invocation{.arguments = {address_of(constant.data())}, .budget = {}};
  invocation.memory.add_read_only(bytes_of(constant));
  const HostFunction length = [](const Memory& memory, const Arguments& arguments) {
    return memory.text(arguments[0]).size();
  };
  try {
    return std::to_string(run(code, {{1, length}}, invocation));
  } catch (const Fault& fault) {
    return formatted("{}: {}", fault.instruction(), fault.what());
  }
}

TEST(Machine, PassesTheConformanceVectors) {
  const char* corpus = std::getenv("PERFLET_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "PERFLET_CORPUS does not name a directory of recordings";

  const std::string table = read_file(formatted("{}/../ebpf-conformance/vectors.tsv", corpus));
  const auto rows = lines(cut(table, "\n").second);
  EXPECT_EQ(rows.size(), 311);
  for (const std::string_view row : rows) {
    const auto columns = split(row, "\t");
    Buffer data = from_hex(columns[2]);
    EXPECT_EQ(run(instructions_in(from_hex(columns[1])), {}, with_data(data)),
              parse_integer<u64>(columns[3]))
        << columns[0];
  }
}

TEST(Machine, ChecksEveryAccess) {
  const auto load_word = [](int base, int offset) {
    return outcome({encode(BPF_LDX | BPF_MEM | BPF_W, 0, base, offset), exit_function});
  };
  EXPECT_EQ(load_word(frame_pointer, -4), "0");
  EXPECT_EQ(load_word(frame_pointer, -512), "0");
  EXPECT_THAT(load_word(frame_pointer, -3),
              MatchesRegex("0: cannot read 4 bytes .* out of bounds"));
  EXPECT_THAT(load_word(frame_pointer, -513), HasSubstr("out of bounds"));
  EXPECT_THAT(load_word(1, 1), HasSubstr("out of bounds"));
  EXPECT_THAT(load_word(2, -1), HasSubstr("out of bounds"));
  EXPECT_THAT(load_word(2, 0), HasSubstr("null"));
  EXPECT_THAT(outcome({encode(BPF_ST | BPF_MEM | BPF_B, 1)}), HasSubstr("read-only"));
  EXPECT_THAT(outcome({encode(BPF_STX | BPF_ATOMIC | BPF_W, 1)}), HasSubstr("read-only"));
  EXPECT_THAT(outcome({encode(BPF_STX | BPF_ATOMIC | BPF_W, frame_pointer, 0, -7)}),
              HasSubstr("not aligned"));
}

TEST(Machine, AFrameEndsWithItsFunction) {
  EXPECT_THAT(outcome({call_local(2), encode(BPF_LDX | BPF_MEM | BPF_B, 0, 0, -1), exit_function,
                       encode(BPF_ALU64 | BPF_MOV | BPF_X, 0, frame_pointer), exit_function}),
              MatchesRegex("1: .* out of bounds"));
}

TEST(Machine, NamesTheInstructionAtFault) {
  EXPECT_EQ(outcome({}), "0: the code ends without an exit");
  EXPECT_EQ(outcome({nothing, encode(BPF_ALU | BPF_ADD)}), "1: the code ends without an exit");
  EXPECT_THAT(outcome({nothing, encode(0xff)}), HasSubstr("1: invalid instruction: opcode 0xff"));
  EXPECT_EQ(outcome({encode(BPF_ALU | BPF_MOV | BPF_X, 0, 11)}), "0: there is no register r11");
  EXPECT_EQ(outcome({encode(BPF_ALU | BPF_MOV, frame_pointer)}),
            "0: cannot write to the register r10");
  EXPECT_EQ(outcome({encode(BPF_JMP | BPF_JA, 0, 0, -2)}), "0: a jump leads outside the code");
  EXPECT_EQ(outcome({encode(BPF_JMP | BPF_JA, 0, 0, 1), encode(wide_load_code), encode(0)}),
            "0: a jump leads into the middle of a wide load");
  EXPECT_EQ(outcome({encode(wide_load_code)}), "0: a wide load lacks its second half");
  EXPECT_EQ(outcome({call_local(-1)}), "0: calls are nested more than 64 deep");
  EXPECT_EQ(outcome({encode(call_code, 0, 0, 0, 9)}), "0: there is no function number 9");
  EXPECT_THAT(outcome({encode(BPF_JMP | BPF_JA, 0, 0, -1)}), HasSubstr("endless loop"));
}

TEST(Machine, ChecksWhatHostFunctionsRead) {
  const Code code{encode(call_code, 0, 0, 0, 1), exit_function};
  EXPECT_EQ(outcome(code, std::string("abc") + '\0'), "3");
  EXPECT_THAT(outcome(code, "abc"), MatchesRegex("0: .* no terminating NUL"));
}

TEST(Machine, AtomicsLoseNoUpdate) {
  constexpr s32 rounds = 200'000;
  const Code code{encode(BPF_ALU64 | BPF_MOV, 2, 0, 0, 1),
                  encode(BPF_STX | BPF_ATOMIC | BPF_DW, 1, 2, 0, BPF_ADD),
                  encode(BPF_ALU64 | BPF_ADD, 0, 0, 0, 1),
                  encode(BPF_JMP | BPF_JLT, 0, 0, -3, rounds), exit_function};
  u64 total = 0;
  const auto count = [&] {
    run(code, {}, with_data(std::as_writable_bytes(std::span(&total, 1))));
  };
  std::thread other(count);
  count();
  other.join();
  EXPECT_EQ(total, 2 * rounds);
}

// Nearly all random programs end at once, so each instruction also gets a run of its own.
TEST(Machine, SurvivesRandomBytes) {
  EXPECT_TRUE(rc::check([] {
    const auto words = *rc::gen::container<std::vector<u64>>(
        200, rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<u64>()));
    const Code code = instructions_in(std::as_bytes(std::span(words)));
    outcome(code);
    for (const Instruction& instruction : code) outcome({instruction, exit_function});
  }));
}

}  // namespace
}  // namespace perflet::ubpf
