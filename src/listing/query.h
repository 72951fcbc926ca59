#pragma once

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace perflet::listing {

// What the user wants listed.
struct Query {
  // For a name such as "sched:sched_switch", of which a pattern may leave out the first half.
  bool matches(const std::string& name) const;

  // All that `find` gives for each pattern, or else for the names that hold it.
  template <class Find>
  auto find_all(const Find& find) const {
    std::invoke_result_t<Find, std::string> all;
    for (const std::string& pattern : patterns) {
      auto found = find(pattern);
      if (found.empty() && !is_glob(pattern)) found = find(as_glob(pattern));
      std::ranges::move(found, std::back_inserter(all));
    }
    return all;
  }

  // Whether there are too many for anyone to read more than their names. If so, a note says how to
  // get the rest.
  bool settles_for_names(size_t count) const;

  // Whether a listing of so many functions is worth the time and the room for every detail.
  bool wants_detail(size_t functions) const;

  // `what` is as in "event".
  Error no_match(std::string_view what) const;

  static std::string as_glob(const std::string& pattern);

  std::vector<std::string> patterns{"*"};
  bool is_verbose = false;
};

}  // namespace perflet::listing
