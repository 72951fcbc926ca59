#include "base/error.h"

#include "base/text.h"

namespace perflet {

Error Error::within(std::string_view context) const {
  Error error = *this;
  error.text_ = formatted("{}: {}", context, text_);
  return error;
}

Error Error::as_cause_of(std::string what) const {
  Error error = *this;
  error.text_ = std::move(what);
  for (const std::string_view line : lines(text_)) error.append_note(trim(line));
  return error;
}

void Error::append_note(std::string_view note) {
  for (const std::string_view line : lines(note)) text_.append("\n  ").append(line);
}

}  // namespace perflet
