#include "listing/query.h"

#include "base/log.h"

namespace perflet::listing {

bool Query::matches(const std::string& name) const {
  const std::string second_half(cut(name, ":").second);
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const std::string glob = as_glob(pattern);
    return glob_matches(glob, name) || glob_matches(glob, second_half);
  });
}

bool Query::settles_for_names(size_t count) const {
  constexpr size_t many = 300;
  if (is_verbose || count <= many) return false;
  log::add_closing_note("so many are listed by name only; a narrower pattern or -v shows more");
  return true;
}

bool Query::wants_detail(size_t functions) const {
  constexpr size_t few = 5;
  return is_verbose || functions <= few;
}

Error Query::no_match(std::string_view what) const {
  return Error("no {} matches `{}`", what, joined(patterns, "` or `"));
}

std::string Query::as_glob(const std::string& pattern) {
  return is_glob(pattern) ? pattern : "*" + pattern + "*";
}

}  // namespace perflet::listing
