#include "binary/word_search.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

namespace perflet::binary {
namespace {

TEST(WordSearch, FindsWhatAPlainLoopFinds) {
  EXPECT_TRUE(rc::check([](u32 wanted, bool drifts) {
    const u32 drift = drifts ? 1 : 0;
    Buffer bytes(*rc::gen::inRange<size_t>(4, 400));
    const size_t planted = *rc::gen::inRange<size_t>(0, bytes.size() - 3);
    store<u32>(&bytes[planted], wanted - drift * planted);
    const size_t from = *rc::gen::inRange<size_t>(0, bytes.size());

    size_t expected = from;
    const auto fits = [&] { return expected + sizeof(u32) <= bytes.size(); };
    while (fits() && load<u32>(&bytes[expected]) != static_cast<u32>(wanted - drift * expected)) {
      ++expected;
    }
    RC_ASSERT(find_word(bytes, from, wanted, drift) == (fits() ? expected : bytes.size()));
  }));
}

}  // namespace
}  // namespace perflet::binary
