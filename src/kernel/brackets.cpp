#include "kernel/brackets.h"

#include <algorithm>
#include <cstring>

namespace perflet::kernel {

// The brackets in the names of C++'s operators, and the arrow, open and close nothing.
size_t length_outside_brackets(std::string_view text, std::string_view separators) {
  int depth = 0;
  size_t at = 0;
  for (; at < text.size() && (depth > 0 || !separators.contains(text[at])); ++at) {
    if (text[at] == '\\' || text.substr(at).starts_with("->")) {
      ++at;
    } else if (text.substr(at).starts_with("operator")) {
      at = std::min(text.find_first_not_of("<>=-,", at + std::strlen("operator")), text.size()) - 1;
    } else if (std::string_view("(<[").contains(text[at])) {
      ++depth;
    } else if (std::string_view(")>]").contains(text[at])) {
      --depth;
    }
  }
  return std::min(at, text.size());
}

std::vector<std::string_view> split_outside_brackets(std::string_view text,
                                                     std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t length = length_outside_brackets(text, separators);
    if (length > 0) pieces.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return pieces;
}

}  // namespace perflet::kernel
