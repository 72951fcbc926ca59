#include "report/sample_keys.h"

#include "base/format.h"
#include "base/text.h"

namespace perflet::report {
namespace {

using Kind = SortKey::Kind;
using stacks::Profile;
using views::TraceField;
using views::TracepointPrinter;

bool sorts_by(const Options& options, Kind kind) {
  return std::ranges::contains(options.keys, kind, &SortKey::kind);
}

// `name` may start with the event's, whole or from after its colon, and a dot.
const TraceField* field_of(const TracepointPrinter* printer, std::string_view event,
                           std::string_view name) {
  if (printer == nullptr) return nullptr;
  if (const TraceField* field = printer->field(name)) return field;

  const auto [owner, rest] = cut(name, ".");
  return owner == event || owner == cut(event, ":").second ? printer->field(rest) : nullptr;
}

// As the tracepoint prints it, if that is as "name=value": a state is then "S" and not 1.
std::string value_text(const TracepointPrinter& printer, const TraceField& field,
                       std::string_view name, Bytes raw) {
  TextBuffer out;
  if (field.is_number()) {
    out.append(' ');
    printer.print(raw, out);
    const std::string label = formatted(" {}=", name.substr(name.rfind('.') + 1));
    const std::string_view value = cut(cut(out.text(), label).second, " ").first;
    if (!value.empty()) return one_line(value);
    out.clear();
  }
  field.print(raw, out);
  return one_line(out.text());
}

}  // namespace

SampleKeys::SampleKeys(const perfdata::Header& header, const Options& options)
    : header_(header),
      options_(options),
      reads_fields_(sorts_by(options, Kind::trace) || sorts_by(options, Kind::field)),
      goes_by_cpu_(sorts_by(options, Kind::cpu)) {
  if (!reads_fields_ && options.distribution.empty()) return;
  tracepoints_.emplace(header.get<perfdata::TracingData>().value_or(perfdata::TracingData{}),
                       header.order);
  describe_new_events();
  if (!events_.empty()) require_fields();
}

stacks::SampleVisitor SampleKeys::visitor() {
  return tracepoints_ ? std::bind_front(&SampleKeys::visit, this) : stacks::SampleVisitor();
}

bool SampleKeys::is_distribution_signed(u32 event) const {
  return events_[event].measured != nullptr && events_[event].measured->is_signed();
}

void SampleKeys::describe_new_events() {
  for (const perfdata::Event& event : std::span(header_.events).subspan(events_.size())) {
    EventFields& fields = events_.emplace_back();
    if (event.attribute.type == PERF_TYPE_TRACEPOINT) {
      fields.printer = tracepoints_->find(event.attribute.config);
    }
    for (const SortKey& key : options_.keys) {
      fields.sorted.push_back(
          key.kind == Kind::field ? field_of(fields.printer, event.name, key.heading) : nullptr);
    }

    const std::string& name = options_.distribution;
    fields.measured = field_of(fields.printer, event.name, name);
    if (fields.measured != nullptr && !fields.measured->is_number()) {
      throw Error("`{}` of {} has no distribution: it is not a number", name, event.name);
    }
    fields.is_measured = fields.measured != nullptr || name == "period" ||
                         (name == "weight" && event.attribute.samples(PERF_SAMPLE_WEIGHT_TYPE));
  }
}

void SampleKeys::require_fields() const {
  const auto refuse = [&](std::string_view what, std::string_view name,
                          std::vector<std::string> names) {
    for (const EventFields& fields : events_) {
      if (fields.printer == nullptr) continue;
      for (std::string& field : fields.printer->field_names()) {
        if (!std::ranges::contains(names, field)) names.push_back(std::move(field));
      }
    }
    throw Error::usage("cannot {} `{}`: no event of the recording has such a field", what, name)
        .note("{}", suggest(name, names))
        .note("there are {}", joined(names, ", "));
  };

  for (size_t key = 0; key < options_.keys.size(); ++key) {
    const auto has_it = [&](const EventFields& fields) { return fields.sorted[key] != nullptr; };
    if (options_.keys[key].kind == Kind::field && std::ranges::none_of(events_, has_it)) {
      refuse("sort by", options_.keys[key].heading, fixed_key_names());
    }
  }
  if (!options_.distribution.empty() && std::ranges::none_of(events_, &EventFields::is_measured)) {
    refuse("show the distribution of", options_.distribution, {"period"});
  }
}

void SampleKeys::visit(u32 event, const perfdata::Sample& sample) {
  if (event >= events_.size()) describe_new_events();
  const EventFields& fields = events_[event];

  Buffer room;
  const Bytes raw =
      fields.printer != nullptr ? fields.printer->completed(sample.raw, room) : Bytes();
  if (reads_fields_) values_of_samples_.push_back(number_values(fields, raw));
  if (options_.distribution.empty()) return;

  const bool has_weight_parts = header_.events[event].attribute.samples(PERF_SAMPLE_WEIGHT_STRUCT);
  const u64 weight = has_weight_parts ? static_cast<u32>(sample.weight) : sample.weight;
  const u64 general = options_.distribution == "period" ? sample.period : weight;
  measures_.push_back(fields.measured != nullptr ? fields.measured->value(raw)
                                                 : static_cast<s64>(general));
}

u32 SampleKeys::number_values(const EventFields& fields, Bytes raw) {
  scratch_.clear();
  scratch_.append_decimal(&fields - events_.data());
  for (size_t key = 0; key < fields.sorted.size() && fields.printer != nullptr; ++key) {
    scratch_.append('\0');
    if (fields.sorted[key] != nullptr) fields.sorted[key]->print(raw, scratch_);
    if (options_.keys[key].kind == Kind::trace) fields.printer->print(raw, scratch_);
  }
  const u32 number = raw_values_.add(scratch_.text());
  if (number < value_texts_.size()) return number;

  Texts& texts = value_texts_.emplace_back(fields.sorted.size());
  for (size_t key = 0; key < texts.size(); ++key) {
    const SortKey& sorted = options_.keys[key];
    if (fields.sorted[key] != nullptr) {
      texts[key] = value_text(*fields.printer, *fields.sorted[key], sorted.heading, raw);
    }
    if (sorted.kind != Kind::trace) continue;

    scratch_.clear();
    if (fields.printer != nullptr) fields.printer->print(raw, scratch_);
    texts[key] = fields.printer != nullptr ? one_line(scratch_.text()) : "N/A";
  }
  return number;
}

u32 SampleKeys::context_of(const Profile& profile, size_t index) {
  const Profile::Sample& sample = profile.samples[index];
  const u32 values = reads_fields_ ? values_of_samples_[profile.visit_of(index)] : 0;
  const u32 cpu = goes_by_cpu_ ? sample.cpu : 0;
  const auto activity = waits_ != nullptr ? waits_->activity_of(sample) : std::nullopt;
  const u32 kind = activity ? profile.events.size() + *activity : sample.event;
  const auto [known, is_new] =
      contexts_of_samples_.try_emplace({pair_key(kind, sample.thread), pair_key(cpu, values)});
  if (is_new) known.value() = add_context(profile, sample, values, activity);
  return known->second;
}

u32 SampleKeys::add_context(const Profile& profile, const Profile::Sample& sample, u32 values,
                            std::optional<u32> activity) {
  const Profile::Thread& thread = profile.threads[sample.thread];
  Texts texts = reads_fields_ ? value_texts_[values] : Texts(options_.keys.size());
  const u32 table =
      activity ? profile.events.size() + *waits_->time().group_of(sample.thread) : sample.event;
  std::string identity = formatted("{} {}", table, values);

  for (size_t key = 0; key < texts.size(); ++key) {
    if (activity && options_.keys[key].is_only_for_events) continue;
    switch (options_.keys[key].kind) {
      case Kind::state:
        texts[key] = activity ? waits_->text_of(*activity) : "";
        break;
      case Kind::comm:
        texts[key] = one_line(thread.name);
        break;
      case Kind::thread:
        texts[key] = formatted("{:7}:{}", thread.tid, one_line(latest_name(profile, thread.tid)));
        break;
      case Kind::process:
        texts[key] = formatted("{:7}:{}", thread.pid, one_line(latest_name(profile, thread.pid)));
        break;
      case Kind::cpu:
        texts[key] = formatted("{}{:03}", sample.cpu < 0 ? "-" : "", std::abs(s64{sample.cpu}));
        break;
      default:
        continue;
    }
    identity += '\0' + *texts[key];
  }

  const u32 context = contexts_.add(identity);
  if (context == texts_.size()) {
    texts_.push_back(std::move(texts));
    tables_.push_back(table);
  }
  return context;
}

// A process whose first thread was never sampled goes by the name of another.
std::string_view SampleKeys::latest_name(const Profile& profile, s32 id) {
  if (latest_names_.empty()) {
    for (const Profile::Thread& thread : profile.threads) {
      latest_names_[static_cast<u32>(thread.pid)] = thread.name;
    }
    for (const Profile::Thread& thread : profile.threads) {
      latest_names_[static_cast<u32>(thread.tid)] = thread.name;
    }
  }
  return latest_names_[static_cast<u32>(id)];
}

}  // namespace perflet::report
