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

Weights::Weights(const perfdata::Header& header, std::string field)
    : name_(std::move(field)), order_(header.order) {
  const auto formats =
      tracepoints_in(header.get<perfdata::TracingData>().value_or(perfdata::TracingData{}));
  for (const perfdata::Event& event : header.events) {
    std::optional<TracepointField>& found = fields_.emplace_back();
    const auto format = formats.find(event.attribute.config);
    if (event.attribute.type != PERF_TYPE_TRACEPOINT || format == formats.end()) continue;

    for (const TracepointField& it : format->second.format.fields) {
      if (!is_integer(it)) continue;
      if (it.name == name_) found = it;
      if (!std::ranges::contains(all_names_, it.name)) all_names_.push_back(it.name);
    }
  }
}

void Weights::require_any() const {
  if (std::ranges::contains(all_names_, name_)) return;

  throw Error::usage("cannot weigh samples by `{}`: no event has an integer of that name", name_)
      .note("{}", all_names_.empty() ? "only tracepoints and probes have fields"
                                     : formatted("there are {}", joined(all_names_, ", ")));
}

u64 Weights::of(size_t event, const perfdata::Sample& sample) const {
  const TracepointField& field = *fields_[event];
  if (u64{field.offset} + field.size > sample.raw.size()) return 0;

  const u64 value = load_sized(&sample.raw[field.offset], field.size, order_);
  const bool is_negative = field.is_signed && value >> (8 * field.size - 1) != 0;
  return is_negative ? 0 : value;
}

}  // namespace perflet::stacks
