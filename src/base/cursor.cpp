#include "base/cursor.h"

#include "base/error.h"
#include "base/text.h"

namespace perflet {

std::string_view Cursor::read_terminated_text() {
  const size_t length = text_of(rest_).find('\0');
  if (length == std::string_view::npos) throw Error("a name has no end");
  return text_of(take(length + 1).first(length));
}

void Cursor::fail(u64 count, size_t item_size, size_t remaining) {
  const std::string wanted =
      item_size == 1 ? count_of(count, "byte") : formatted("{} x {} bytes", count, item_size);
  throw Error("a field of {} does not fit in the {} left", wanted, count_of(remaining, "byte"));
}

}  // namespace perflet
