#include "probe/glob_automaton.h"

#include <string>

#include "base/error.h"
#include "base/text.h"

namespace perflet::probe {
namespace {

constexpr size_t unfinished = std::string_view::npos;

size_t set_length(std::string_view text) {
  const size_t first = text.starts_with("[!") || text.starts_with("[^") ? 2 : 1;
  for (size_t at = first; at < text.size(); ++at) {
    if (text[at] == ']' && at != first) return at + 1;
    if (text[at] == '\\') {
      ++at;
    } else if (text.substr(at).starts_with("[:") && text.find(":]", at) != unfinished) {
      at = text.find(":]", at) + 1;
    }
  }
  return unfinished;
}

// Of what stands for one byte.
size_t item_length(std::string_view text) {
  if (text.starts_with('[')) return set_length(text);
  return text.starts_with('\\') ? 2 : 1;
}

}  // namespace

GlobAutomaton GlobAutomaton::of(std::string_view glob) {
  GlobAutomaton automaton;
  for (std::string_view rest = glob; !rest.empty();) {
    if (rest.starts_with('*')) {
      automaton.staying |= automaton.accepting;
      rest.remove_prefix(1);
      continue;
    }

    const size_t length = item_length(rest);
    if (length > rest.size()) {
      throw Error::usage("the glob `{}` ends within `{}`", glob, rest)
          .note("a backslash makes the character after it an ordinary one");
    }
    automaton.accepting <<= 1;
    if (automaton.accepting == 0) {
      throw Error::usage("the glob `{}` is too long", glob)
          .note("it may match 63 characters, besides those of its stars");
    }

    const std::string item(rest.substr(0, length));
    for (size_t byte = 1; byte < automaton.entered_by.size(); ++byte) {
      if (glob_matches(item, {static_cast<char>(byte)})) {
        automaton.entered_by[byte] |= automaton.accepting;
      }
    }
    rest.remove_prefix(length);
  }
  return automaton;
}

}  // namespace perflet::probe
