#pragma once

#include "base/numbering.h"
#include "report/options.h"
#include "report/wait_blame.h"
#include "views/tracepoint_printer.h"

namespace perflet::report {

// The part of a row's key that is of a whole sample: its event, thread, CPU and fields. Samples
// that agree in what is sorted by have one context.
class SampleKeys {
 public:
  // Throws if no event has a field that is asked for.
  SampleKeys(const perfdata::Header& header, const Options& options);

  // Empty if a Profile has all that is needed.
  stacks::SampleVisitor visitor();

  // Samples of wall time then go by their threads and states, and not by their events.
  void split_by_thread(const WaitBlame& waits) { waits_ = &waits; }

  // Of the sample at `index`.
  u32 context_of(const stacks::Profile& profile, size_t index);

  // The index of its event. Those of the groups of threads follow the events'.
  u32 table_of(u32 context) const { return tables_[context]; }

  // Of one of the keys. Nothing, if the context's event has no such field.
  const std::optional<std::string>& text(u32 context, size_t key) const {
    return texts_[context][key];
  }

  bool has_distribution(u32 event) const {
    return event < events_.size() && events_[event].is_measured;
  }
  bool is_distribution_signed(u32 event) const;

  // Of the field of --distribution, by the order in which the visitor saw the samples.
  s64 measure(size_t visit) const { return measures_[visit]; }

 private:
  using Texts = std::vector<std::optional<std::string>>;

  struct EventFields {
    const views::TracepointPrinter* printer = nullptr;
    std::vector<const views::TraceField*> sorted;  // One for each key, or null.
    const views::TraceField* measured = nullptr;
    bool is_measured = false;
  };

  void describe_new_events();
  void require_fields() const;
  void visit(u32 event, const perfdata::Sample& sample);
  u32 number_values(const EventFields& fields, Bytes raw);
  u32 add_context(const stacks::Profile& profile, const stacks::Profile::Sample& sample, u32 values,
                  std::optional<u32> activity);
  std::string_view latest_name(const stacks::Profile& profile, s32 id);

  const perfdata::Header& header_;
  const Options& options_;
  const WaitBlame* waits_ = nullptr;
  bool reads_fields_;
  bool goes_by_cpu_;
  std::optional<views::TracepointPrinters> tracepoints_;
  std::vector<EventFields> events_;

  // The values of the fields that are sorted by: numbered, for each sample, and as text.
  StringTable raw_values_;
  std::vector<u32> values_of_samples_;
  std::vector<Texts> value_texts_;
  std::vector<s64> measures_;

  HashMap<std::pair<u64, u64>, u32> contexts_of_samples_;
  HashMap<u64, std::string_view> latest_names_;
  StringTable contexts_;
  std::vector<Texts> texts_;
  std::vector<u32> tables_;
  TextBuffer scratch_;
};

}  // namespace perflet::report
