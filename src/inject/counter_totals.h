#pragma once

#include <map>

#include "perfdata/record.h"
#include "perfdata/sample.h"

namespace perflet::inject {

// A sample that reads counters holds their running totals, and readers take its period to be the
// increase. So what the dropped samples counted must come off the totals of the kept ones, or the
// next would be given all of it.
class CounterTotals {
 public:
  // For samples that have counters with ids. Inherited counters have a total in each thread.
  void drop(const perfdata::Sample& sample, bool is_inherited);

  // Returns the record with its totals corrected, valid until the next call.
  Bytes keep(const perfdata::Record& record, const perfdata::Sample& sample, bool is_inherited);

 private:
  struct Total {
    u64 latest = 0;
    u64 dropped = 0;
  };

  Total& total_of(const perfdata::Sample& sample, size_t counter, bool is_inherited) {
    return totals_[{sample.counters[counter].id, is_inherited ? sample.tid : 0}];
  }

  std::map<std::pair<u64, s32>, Total> totals_;
  Buffer corrected_;
};

}  // namespace perflet::inject
