#include "base/cursor.h"

#include <gmock/gmock.h>

#include "base/byte_writer.h"
#include "base/error.h"

namespace perflet {
namespace {

using namespace std::string_view_literals;

TEST(Cursor, ReadsInEitherOrder) {
  const Bytes bytes = bytes_of("\x01\x02\x03\x04");
  EXPECT_EQ(Cursor(bytes, ByteOrder::little).read<u32>(), 0x04030201);
  EXPECT_EQ(Cursor(bytes, ByteOrder::big).read<u32>(), 0x01020304);
}

TEST(Cursor, RefusesToPassTheEnd) {
  Cursor in(bytes_of("abc"));
  EXPECT_THROW(in.read<u32>(), Error);
  EXPECT_THROW(in.read_terminated_text(), Error);
  EXPECT_THROW(in.take_array(u64{1} << 61, sizeof(u64)), Error);
  EXPECT_EQ(in.read_text(3), "abc");
}

TEST(ByteWriter, AlwaysTerminatesText) {
  ByteWriter out(ByteOrder::big);
  out.write_text("ab", 4);
  out.write_text("abcdef", 4);
  out.write<u16>(0x4142);
  EXPECT_EQ(text_of(out.bytes()), "ab\0\0abc\0AB"sv);
}

}  // namespace
}  // namespace perflet
