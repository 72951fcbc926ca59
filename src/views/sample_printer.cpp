#include "views/sample_printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "views/data_source.h"

namespace perflet::views {
namespace {

using perfdata::Sample;

constexpr u64 nanoseconds_per_second = 1'000'000'000;
constexpr size_t word_width = 16;

void print_decimal(u64 value, size_t width, TextBuffer& out) {
  const size_t start = out.size();
  out.append_decimal(value);
  out.align_right(start, width);
}

void print_address(u64 address, TextBuffer& out) {
  const size_t start = out.size();
  out.append_hex(address);
  out.align_right(start, word_width);
}

void print_place(Fields fields, const stacks::Region* region, TextBuffer& out) {
  if (fields.has(Field::sym)) out.append(" [unknown]");
  if (!fields.has(Field::dso)) return;
  out.append(" (");
  out.append_escaped(region != nullptr ? std::string_view(region->origin->name) : "[unknown]");
  out.append(')');
}

// All that comes before the fraction of the time.
std::string opening_text(Fields fields, size_t name_width, std::string_view name,
                         const Sample& sample) {
  TextBuffer out;
  if (fields.has(Field::comm)) {
    out.append_escaped(name.data() != nullptr ? name : fmt::format(":{}", sample.tid));
    out.align_right(0, name_width);
    out.append(' ');
  }
  if (fields.has(Field::pid) && fields.has(Field::tid)) {
    out.append(fmt::format("{:7}/{:<7} ", sample.pid, sample.tid));
  } else if (fields.has(Field::pid) || fields.has(Field::tid)) {
    out.append(fmt::format("{:7} ", fields.has(Field::pid) ? sample.pid : sample.tid));
  }
  if (fields.has(Field::cpu)) out.append(fmt::format("[{:03}] ", sample.cpu));
  if (fields.has(Field::time)) {
    out.append(fmt::format("{:5}.", sample.time / nanoseconds_per_second));
  }
  return std::string(out.text());
}

bool is_printable(char letter) {
  return letter >= ' ' && letter <= '~';
}

// A hex dump, and then the text if the data is a string with nothing but zeros after it.
void print_bpf_output(std::string_view data, TextBuffer& out) {
  constexpr size_t row_size = 8;
  out.append('\n');
  for (size_t offset = 0; offset < data.size(); offset += row_size) {
    std::string row(data.substr(offset, row_size));
    const std::string hex = fmt::format("{:02x}", fmt::join(bytes_of(row), " "));
    std::ranges::replace_if(row, std::not_fn(is_printable), '.');
    out.append(fmt::format("{:>17} {:04x}: {:{}} {:{}}\n", offset == 0 ? "BPF output:" : "", offset,
                           hex, 3 * row_size, row, row_size));
  }

  const std::string_view text = data.substr(0, data.find('\0'));
  if (text.size() < data.size() && std::ranges::all_of(text, is_printable) &&
      data.find_first_not_of('\0', text.size()) == std::string_view::npos) {
    out.append(fmt::format("{:>17} \"{}\"\n", "BPF string:", text));
  }
}

bool is_page_fault(const perf_event_attr& attribute) {
  return attribute.type == PERF_TYPE_SOFTWARE &&
         (attribute.config == PERF_COUNT_SW_PAGE_FAULTS ||
          attribute.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
          attribute.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

}  // namespace

void SamplePrinter::print(u32 event, const Sample& sample, TextBuffer& out) {
  const Style& style = style_of(event);
  const Fields fields = style.fields;
  const stacks::Thread& thread = machine_.thread(sample.pid, sample.tid);

  print_start(event, thread, sample, out);
  if (style.tracepoint != nullptr) style.tracepoint->print(sample.raw, out);
  print_memory_access(style, thread, sample, out);

  if (style.shows_callchain) {
    print_callchain(fields, thread, sample.callchain, out);
  } else if (fields.has(Field::ip)) {
    out.append(' ');
    print_address(sample.ip, out);
    print_place(fields, machine_.region_at(thread, sample.cpu_mode, sample.ip), out);
  }
  if (fields.has(Field::bpf_output)) print_bpf_output(text_of(sample.raw), out);
  if (fields.has(Field::phys_addr)) print_address(sample.physical_address, out);
  out.append('\n');
}

const SamplePrinter::Style& SamplePrinter::style_of(u32 event) {
  if (event >= styles_.size() || !styles_[event]) [[unlikely]] {
    for (size_t i = styles_.size(); i < header_.events.size(); ++i) {
      name_width_ = std::max(name_width_, header_.events[i].name.size());
    }
    styles_.resize(header_.events.size());
    styles_[event] = choose_style(header_.events[event]);
  }
  return *styles_[event];
}

SamplePrinter::Style SamplePrinter::choose_style(const perfdata::Event& event) {
  const Fields fields = options_.fields.fields_for(event.attribute);
  const std::string padding(name_width_ - std::min(name_width_, event.name.size()), ' ');
  return {
      .fields = fields,
      .label = fields.has(Field::event) ? padding + escaped(event.name) + ": " : "",
      .shows_callchain = fields.has(Field::ip) && event.attribute.samples(PERF_SAMPLE_CALLCHAIN),
      .names_data_address = is_page_fault(event.attribute),
      .has_weight_parts = event.attribute.samples(PERF_SAMPLE_WEIGHT_STRUCT),
      .tracepoint = fields.has(Field::trace) ? tracepoint_of(event) : nullptr};
}

const TracepointPrinter* SamplePrinter::tracepoint_of(const perfdata::Event& event) {
  if (!tracepoints_) {
    tracepoints_.emplace(header_.get<perfdata::TracingData>().value_or(perfdata::TracingData{}),
                         header_.order);
  }
  const TracepointPrinter* printer = tracepoints_->find(event.attribute.config);
  if (printer == nullptr) undescribed_.push_back(event.name);
  return printer;
}

void SamplePrinter::print_start(u32 event, const stacks::Thread& thread, const Sample& sample,
                                TextBuffer& out) {
  const Style& style = *styles_[event];
  const Opening::Key key{
      bytes_of(thread.name).data(),        event, sample.pid, sample.tid, sample.cpu,
      sample.time / nanoseconds_per_second};

  // The three are each small and dense, so odd factors are enough to spread them.
  const u32 hash = static_cast<u32>(key.tid) + 37 * static_cast<u32>(key.cpu) + 211 * event;
  Opening& opening = openings_[hash % openings_.size()];
  if (opening.key != key) [[unlikely]] {
    const size_t name_width = style.shows_callchain ? 0 : word_width;
    opening = {key, opening_text(style.fields, name_width, thread.name, sample)};
  }
  out.append(opening.text);

  if (style.fields.has(Field::time)) {
    const u64 fraction = sample.time % nanoseconds_per_second;
    if (options_.shows_nanoseconds) {
      out.append_decimal(fraction, 9);
    } else {
      out.append_decimal(fraction / 1000, 6);
    }
    out.append(": ");
  }
  if (style.fields.has(Field::period)) {
    print_decimal(sample.period, 10, out);
    out.append(' ');
  }
  out.append(style.label);
}

void SamplePrinter::print_memory_access(const Style& style, const stacks::Thread& thread,
                                        const Sample& sample, TextBuffer& out) {
  const Fields fields = style.fields;
  if (fields.has(Field::addr)) {
    print_address(sample.address, out);
    if (style.names_data_address) {
      // Whichever mode the fault happened in, the address may be the other's.
      const auto* region = machine_.region_at(thread, PERF_RECORD_MISC_USER, sample.address);
      if (region == nullptr) {
        region = machine_.region_at(thread, PERF_RECORD_MISC_KERNEL, sample.address);
      }
      print_place(fields, region, out);
    }
  }
  if (fields.has(Field::data_src)) {
    const size_t start = out.size();
    print_address(sample.data_source, out);
    out.append(' ');
    out.append(describe_data_source(sample.data_source));
    data_source_width_ = std::max(data_source_width_, out.size() - start);
    out.align_left(start, data_source_width_);
  }
  if (fields.has(Field::weight)) {
    print_decimal(style.has_weight_parts ? sample.weight & 0xffffffff : sample.weight, word_width,
                  out);
  }
  if (fields.has(Field::ins_lat)) print_decimal(sample.weight >> 32 & 0xffff, word_width, out);
  if (fields.has(Field::retire_lat)) print_decimal(sample.weight >> 48, word_width, out);
}

void SamplePrinter::print_callchain(Fields fields, const stacks::Thread& thread,
                                    perfdata::Words chain, TextBuffer& out) const {
  out.append('\n');
  for_each_frame(chain, [&](u16 cpu_mode, u64 address) {
    out.append('\t');
    print_address(address, out);
    print_place(fields, machine_.region_at(thread, cpu_mode, address), out);
    out.append('\n');
  });
}

}  // namespace perflet::views
