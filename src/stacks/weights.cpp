#include "stacks/weights.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "perfdata/features.h"

namespace perflet::stacks {
namespace {

using perfdata::TracepointField;

bool is_integer(const TracepointField& field) {
  return !field.is_array && !field.is_common() && std::has_single_bit(field.size) &&
         field.size <= sizeof(u64) && field.type != "float" && field.type != "double";
}

}  // namespace

Weights::Weights(const perfdata::Header& header, const std::string& field) : order_(header.order) {
  const auto formats =
      tracepoints_in(header.get<perfdata::TracingData>().value_or(perfdata::TracingData{}));
  std::vector<std::string> others;
  for (const perfdata::Event& event : header.events) {
    std::optional<TracepointField>& found = fields_.emplace_back();
    const auto format = formats.find(event.attribute.config);
    if (event.attribute.type != PERF_TYPE_TRACEPOINT || format == formats.end()) continue;

    for (const TracepointField& it : format->second.format.fields) {
      if (!is_integer(it)) continue;
      if (it.name == field) found = it;
      if (std::ranges::count(others, it.name) == 0) others.push_back(it.name);
    }
  }
  if (std::ranges::count(others, field) > 0) return;

  throw Error::usage("cannot weigh samples by `{}`: no event has an integer of that name", field)
      .note("{}", others.empty() ? "only tracepoints and probes have fields"
                                 : fmt::format("there are {}", fmt::join(others, ", ")));
}

u64 Weights::of(size_t event, const perfdata::Sample& sample) const {
  const TracepointField& field = *fields_[event];
  if (u64{field.offset} + field.size > sample.raw.size()) return 0;

  const u64 value = load_sized(&sample.raw[field.offset], field.size, order_);
  const bool is_negative = field.is_signed && value >> (8 * field.size - 1) != 0;
  return is_negative ? 0 : value;
}

}  // namespace perflet::stacks
