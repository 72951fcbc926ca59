#include "inject/counter_totals.h"

namespace perflet::inject {

void CounterTotals::drop(const perfdata::Sample& sample, bool is_inherited) {
  for (size_t i = 0; i < sample.counters.size(); ++i) {
    Total& total = total_of(sample, i, is_inherited);
    total.dropped += sample.counters[i].total - total.latest;
    total.latest = sample.counters[i].total;
  }
}

Bytes CounterTotals::keep(const perfdata::Record& record, const perfdata::Sample& sample,
                          bool is_inherited) {
  const perfdata::Counters& counters = sample.counters;
  const size_t first = counters.words.bytes().data() - record.bytes().data();
  corrected_.assign(record.bytes().begin(), record.bytes().end());

  for (size_t i = 0; i < counters.size(); ++i) {
    Total& total = total_of(sample, i, is_inherited);
    total.latest = counters[i].total;
    store(&corrected_[first + i * counters.stride * sizeof(u64)],
          in_order(total.latest - total.dropped, record.order()));
  }
  return corrected_;
}

}  // namespace perflet::inject
