#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/integers.h"

namespace perflet::scriptlet {

// What the verifier's log says about why it refused a program.
struct Rejection {
  // `log_is_cut` if the log did not fit its buffer.
  static Rejection from_log(std::string_view log, bool log_is_cut);

  // The index of the instruction at fault, if it is one instruction's fault.
  std::optional<u32> instruction;

  // The verifier's own last words.
  std::string verdict;

  // In plain words, for the common cases. Otherwise empty.
  std::string_view cause;
  std::string_view remedy;
};

}  // namespace perflet::scriptlet
