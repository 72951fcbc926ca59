#include "views/script.h"

#include <unistd.h>

#include <list>
#include <memory>

#include "base/log.h"
#include "base/progress.h"
#include "base/relay.h"
#include "base/text.h"
#include "views/record_text.h"
#include "views/sample_details.h"

namespace perflet::views {
namespace {

using perfdata::RecordType;
using perfdata::Sample;
using stacks::Thread;

constexpr Fields place_fields{Field::sym, Field::symoff, Field::dso, Field::dsoff, Field::srcline};

std::optional<stacks::Detail> detail_for(const ScriptOptions& options,
                                         const perfdata::Header& header) {
  if (options.fields.asks_for(Field::srcline)) return stacks::Detail::inlined_calls_and_lines;

  // perf marks inlined frames even if it does not name them, so addresses alone need DWARF too.
  const bool shows_addresses =
      std::ranges::any_of(header.events, [&](const perfdata::Event& event) {
        return options.fields.fields_for(event.attribute, options.is_json).has(Field::ip);
      });
  return shows_addresses ? std::optional(stacks::Detail::inlined_calls) : std::nullopt;
}

// The part of `script` that must go through a recording in order. The threads take turns at it.
class Script {
 public:
  Script(perfdata::Reader& reader, const ScriptOptions& options)
      : reader_(reader),
        options_(options),
        stream_(reader, options.samples, detail_for(options, reader.header())),
        details_(stream_, reader.header().order, std::bind_front(&Script::texts_for, this)),
        clock_(reader.header().get<perfdata::ClockData>()) {
    if (!clock_ && options.fields.asks_for(Field::tod)) {
      throw Error("cannot print the time of day: the recording's clock is not tied to the wall's")
          .note("record with -k monotonic");
    }
    for (size_t i = 0; i < options.samples.jobs; ++i) desks_.emplace_back(options, clock_);
  }

  void run() {
    print_all();
    for (const std::string& event : undescribed_) {
      log::warning("{} has no format for `{}`, so its fields are not shown",
                   reader_.container().name, event);
    }
    stacks::Shortfalls shortfalls;
    for (const Desk& desk : desks_) shortfalls.merge(desk.printer.shortfalls());
    stream_.finish(shortfalls);
  }

 private:
  // What one thread works with.
  struct alignas(64) Desk {
    Desk(const ScriptOptions& options, const std::optional<perfdata::ClockData>& clock)
        : printer(options, clock) {}

    ScriptPage page;
    PagePrinter printer;
    TextBuffer text;
  };

  void print_all() {
    // Text that scrolls by is its own sign of progress, and a pager's screen must be left alone.
    const bool is_watched = isatty(STDOUT_FILENO) != 0 || lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0;
    Progress progress("printing", reader_.container().size);

    const auto take = [&](size_t desk) {
      if (!is_watched) progress.show(stream_.bytes_read());
      return fill(desks_[desk].page);
    };
    const auto print = [&](size_t desk) {
      desks_[desk].printer.print(desks_[desk].page, desks_[desk].text);
    };
    Relay::run(desks_.size(), {take, print, [&](size_t desk) { desks_[desk].text.flush(); }});
  }

  // A live pipe may have nothing more for a while, so each of its batches is a page.
  bool fill(ScriptPage& page) {
    const auto on_sample = [this](u32 event, const Sample& sample, const Thread& thread) {
      add_sample(event, sample, thread);
    };
    const auto on_other = [this](const perfdata::Entry& entry) { add_other(entry); };

    page_ = &page;
    page.clear();
    while (stream_.read(on_sample, on_other)) {
      if (page.is_full() || reader_.container().size == 0) return true;
    }
    return false;
  }

  void add_sample(u32 event, const Sample& sample, const Thread& thread) {
    const EventStyle& style = style_of(event);
    if (style.fields == Fields()) return;

    // Filled in place: copying one that was just put together stalls on the stores to its parts.
    ScriptPage& page = *page_;
    ScriptPage::Row& row = page.rows.emplace_back();
    row.style = &style;
    row.comm = thread.name;
    row.time = shown_time(sample.time);
    row.period = sample.period;
    row.pid = sample.pid;
    row.tid = sample.tid;
    row.cpu = sample.cpu;
    row.misc = sample.cpu_mode;

    if (style.defers_raw_data) {
      page.parts.append(text_of(sample.raw));
      row.raw_size = sample.raw.size();
    }
    if (style.has_details) [[unlikely]] {
      add_details({style.fields, reader_.header().events[event].attribute, sample, thread}, row);
    }
    if (style.places != nullptr) row.frame_count = add_frames(event, sample, thread);
  }

  u32 add_frames(u32 event, const Sample& sample, const Thread& thread) {
    const EventStyle& style = *styles_[event];
    std::vector<ScriptPage::Frame>& frames = page_->frames;
    const size_t start = frames.size();
    const auto add = [&](stacks::Frame frame) {
      ScriptPage::Frame& added = frames.emplace_back();
      added.address = frame.address;
      added.text = style.places->slot_of(frame.place);
      __builtin_prefetch(added.text);
    };

    if (!style.shows_stack) {
      add(stream_.stacks().frame_at(thread, sample.cpu_mode, sample.ip));
      return 1;
    }
    const stacks::Stack stack = stream_.stack_of(event, sample, thread);
    std::ranges::for_each(stack.frames, add);

    // perf has a frame at this address where its own unwinding gives out.
    if (stack.is_cut()) add({.place = stacks::Places::cut_index});
    if (stack.is_cut() || stack.is_marked()) frames.back().address = ~u64{0};
    return frames.size() - start;
  }

  void add_details(const SampleDetails::Subject& subject, ScriptPage::Row& row) {
    TextBuffer& parts = page_->parts;
    const size_t start = parts.size();
    if (options_.is_json) {
      details_.print_json(subject, parts);
    } else {
      const EventStyle& style = *row.style;
      if (style.tracepoint != nullptr && !style.defers_raw_data) {
        style.tracepoint->print(subject.sample.raw, parts);
      }
      details_.print_before_stack(subject, parts);
    }
    row.middle_size = parts.size() - start;

    if (!options_.is_json) details_.print_after_stack(subject, parts);
    row.tail_size = parts.size() - start - row.middle_size;
  }

  void add_other(const perfdata::Entry& entry) {
    const perfdata::Record& record = entry.record;
    if (record.type() == RecordType::cgroup) details_.add_cgroup(record);
    if (!options_.other_records.contains(record.type())) return;

    ScriptPage::Row row{.misc = record.misc(), .type = static_cast<u16>(record.type())};
    if (entry.event != perfdata::Entry::no_event) {
      const perfdata::SampleId origin = reader_.events().layout(entry.event).trailer(record);
      const std::vector<int>& cpus = stream_.selection().cpus;
      if (!cpus.empty() && !std::ranges::contains(cpus, origin.cpu)) return;

      const perfdata::SampleId task = task_in(record).value_or(origin);
      row.style = &style_of(entry.event);
      row.comm =
          task.tid == perfdata::no_id ? ":-1" : stream_.machine().thread(task.pid, task.tid).name;
      row.time = shown_time(origin.time);
      std::tie(row.pid, row.tid, row.cpu) = std::tie(origin.pid, origin.tid, origin.cpu);
    }

    const std::string text = record_text(record, namer());
    row.middle_size = text.size();
    page_->parts.append(text);
    page_->rows.push_back(row);
  }

  u64 shown_time(u64 time) {
    if (options_.times == ScriptOptions::Times::absolute) [[likely]] {
      return time;
    }
    if (base_time_ == 0) base_time_ = time;
    const u64 shown = time - std::min(time, base_time_);
    if (options_.times == ScriptOptions::Times::since_previous) base_time_ = time;
    return shown;
  }

  const EventStyle& style_of(u32 event) {
    if (event >= styles_.size() || !styles_[event]) [[unlikely]] {
      const std::vector<perfdata::Event>& events = reader_.header().events;
      for (size_t i = styles_.size(); i < events.size(); ++i) {
        name_width_ = std::max(name_width_, events[i].name.size());
      }
      styles_.resize(events.size());
      styles_[event] = std::make_unique<EventStyle>(choose_style(events[event]));
    }
    return *styles_[event];
  }

  EventStyle choose_style(const perfdata::Event& event) {
    perf_event_attr attribute = event.attribute;
    if (options_.hides_stacks) attribute.sample_type &= ~PERF_SAMPLE_CALLCHAIN;
    const Fields fields = options_.fields.fields_for(attribute, options_.is_json);
    EventStyle style{.fields = fields};
    if (fields.has(Field::event)) {
      style.label = options_.is_json ? formatted(R"("event":{},)", json_string(event.name))
                                     : std::string(name_width_ - event.name.size(), ' ') +
                                           one_line(event.name) + ": ";
    }
    if (fields.has(Field::ip)) {
      style.shows_stack = (attribute.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
      style.places = &texts_for({fields.among(place_fields), style.shows_stack, options_.is_json,
                                 options_.shows_source_paths});
    }
    if (fields.has(Field::trace)) style.tracepoint = tracepoint_of(event);

    const bool has_tracepoint = style.tracepoint != nullptr;
    style.defers_raw_data =
        has_tracepoint && (options_.is_json || style.tracepoint->suits_any_thread());
    style.has_details =
        fields.among(SampleDetails::all) != Fields() || (has_tracepoint && !style.defers_raw_data);
    return style;
  }

  const TracepointPrinter* tracepoint_of(const perfdata::Event& event) {
    const perfdata::Header& header = reader_.header();
    if (!tracepoints_) {
      tracepoints_.emplace(header.get<perfdata::TracingData>().value_or(perfdata::TracingData{}),
                           header.order, namer());
    }
    const TracepointPrinter* printer = tracepoints_->find(event.attribute.config);
    if (printer == nullptr) undescribed_.push_back(event.name);
    return printer;
  }

  PlaceTexts& texts_for(PlaceFormat format) {
    const auto known = std::ranges::find(place_texts_, format, &PlaceTexts::format);
    return known != place_texts_.end() ? *known : place_texts_.emplace_back(stream_, format);
  }

  CodeNamer namer() {
    return [this](u64 address) {
      const u32 index = stream_.stacks().frame_at({}, PERF_RECORD_MISC_KERNEL, address).place;
      const auto [known, is_new] = code_names_.try_emplace(index);
      if (is_new) known.value() = name_of(stream_.places()[index]);
      return known->second;
    };
  }

  std::optional<CodeName> name_of(const stacks::Place& place) const {
    const stacks::Description description = stream_.describe(place);
    if (!description.symbol_start) return std::nullopt;
    return CodeName{description.frames.back().function, place.offset - *description.symbol_start};
  }

  perfdata::Reader& reader_;
  const ScriptOptions& options_;
  stacks::SampleStream stream_;
  SampleDetails details_;
  std::optional<perfdata::ClockData> clock_;
  std::list<PlaceTexts> place_texts_;
  HashMap<u64, std::optional<CodeName>> code_names_;
  std::optional<TracepointPrinters> tracepoints_;
  std::vector<std::unique_ptr<EventStyle>> styles_;
  std::vector<std::string> undescribed_;
  size_t name_width_ = 0;
  u64 base_time_ = 0;

  std::deque<Desk> desks_;
  ScriptPage* page_ = nullptr;
};

}  // namespace

void print_samples(perfdata::Reader& reader, const ScriptOptions& options) {
  Script(reader, options).run();
}

}  // namespace perflet::views
