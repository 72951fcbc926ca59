#include "views/sample_details.h"

#include "base/format.h"
#include "base/text.h"
#include "views/data_source.h"
#include "views/number_text.h"

namespace perflet::views {
namespace {

using perfdata::Sample;

constexpr size_t word_width = 16;

// A hex dump, and then the text if the data is a string with nothing but zeros after it.
void print_bpf_output(std::string_view data, TextBuffer& out) {
  constexpr size_t row_size = 8;
  out.append('\n');
  for (size_t offset = 0; offset < data.size(); offset += row_size) {
    std::string row(data.substr(offset, row_size));
    const std::string hex = hex_digits(bytes_of(row), " ");
    std::ranges::replace_if(row, std::not_fn(is_printable), '.');
    out.append(formatted("{:>17} {:04x}: {:{}} {:{}}\n", offset == 0 ? "BPF output:" : "", offset,
                         hex, 3 * row_size, row, row_size));
  }

  const std::string_view text = data.substr(0, data.find('\0'));
  if (text.size() < data.size() && std::ranges::all_of(text, is_printable) &&
      data.find_first_not_of('\0', text.size()) == std::string_view::npos) {
    out.append(formatted("{:>17} \"{}\"\n", "BPF string:", text));
  }
}

bool is_page_fault(const perf_event_attr& attribute) {
  return attribute.type == PERF_TYPE_SOFTWARE &&
         (attribute.config == PERF_COUNT_SW_PAGE_FAULTS ||
          attribute.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
          attribute.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

struct Weights {
  explicit Weights(const SampleDetails::Subject& it)
      : whole(it.attribute.samples(PERF_SAMPLE_WEIGHT_STRUCT) ? static_cast<u32>(it.sample.weight)
                                                              : it.sample.weight),
        instruction(it.sample.weight >> 32 & 0xffff),
        retirement(it.sample.weight >> 48) {}

  u64 whole;
  u64 instruction;
  u64 retirement;
};

void print_page_size(u64 size, TextBuffer& out) {
  out.append(' ');
  out.append(size != 0 ? rough_size(size) : "N/A");
}

void print_branch_flags(u64 flags, ByteOrder order, TextBuffer& out) {
  static constexpr auto types = std::to_array<std::string_view>(
      {"",       "COND",    "UNCOND", "IND",        "CALL",       "IND_CALL",
       "RET",    "SYSCALL", "SYSRET", "COND_CALL",  "COND_RET",   "ERET",
       "IRQ",    "SERROR",  "NO_TX",  "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
       "ARCH_1", "ARCH_2",  "ARCH_3", "ARCH_4",     "ARCH_5"});
  static constexpr auto outcomes = std::to_array<std::string_view>(
      {"-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH"});
  constexpr u64 extended_type = 15;

  const auto bits = [&](int first, int count) {
    return flags >> (order == ByteOrder::big ? 64 - first - count : first) & ((1 << count) - 1);
  };
  const char prediction = bits(1, 1) != 0 ? 'P' : bits(0, 1) != 0 ? 'M' : '-';
  const u64 type = bits(20, 4) + (bits(20, 4) == extended_type ? bits(26, 4) : 0);
  for (const char flag : {prediction, bits(2, 1) != 0 ? 'X' : '-', bits(3, 1) != 0 ? 'A' : '-'}) {
    out.append('/');
    out.append(flag);
  }
  out.append('/');
  out.append_decimal(bits(4, 16));
  out.append('/');
  out.append(type < types.size() ? types[type] : "");
  out.append('/');
  out.append(outcomes[bits(24, 2)]);
  out.append(' ');
}

}  // namespace

void SampleDetails::add_cgroup(const perfdata::Record& record) {
  Cursor in = record.body();
  const auto id = in.read<u64>();
  cgroups_[id] = in.read_terminated_text();
}

void SampleDetails::print_before_stack(const Subject& it, TextBuffer& out) {
  const auto& [fields, attribute, sample, thread] = it;
  if (fields.has(Field::addr)) {
    out.append_address(sample.address);
    if (is_page_fault(attribute)) {
      out.append(text_at(fields.among({Field::sym, Field::symoff, Field::dso, Field::dsoff}),
                         thread, sample.address));
    }
  }
  if (fields.has(Field::data_src)) {
    const size_t start = out.size();
    out.append_address(sample.data_source);
    out.append(' ');
    out.append(describe_data_source(sample.data_source));
    data_source_width_ = std::max(data_source_width_, out.size() - start);
    out.align_left(start, data_source_width_);
  }

  const Weights weights(it);
  if (fields.has(Field::weight)) out.append_decimal_right(weights.whole, word_width);
  if (fields.has(Field::ins_lat)) out.append_decimal_right(weights.instruction, word_width);
  if (fields.has(Field::retire_lat)) out.append_decimal_right(weights.retirement, word_width);
  if (fields.has(Field::cgroup)) {
    out.append(' ');
    out.append_line(cgroup_name(sample.cgroup));
  }
}

void SampleDetails::print_after_stack(const Subject& it, TextBuffer& out) {
  const auto& [fields, attribute, sample, thread] = it;
  const auto print_registers = [&](u64 mask, const perfdata::Registers& registers) {
    if (!registers.values.empty()) out.append(formatted(" ABI:{} ", registers.abi));
    for_each_register(mask, registers, [&](std::string_view name, u64 value) {
      out.append(formatted("{:>5}:{:#x} ", name, value));
    });
  };
  if (fields.has(Field::iregs)) {
    print_registers(attribute.sample_regs_intr, sample.interrupt_registers);
  }
  if (fields.has(Field::uregs)) print_registers(attribute.sample_regs_user, sample.user_registers);
  if (fields.has(Field::brstack) || fields.has(Field::brstacksym)) print_branches(it, out);
  if (fields.has(Field::bpf_output)) print_bpf_output(text_of(sample.raw), out);
  if (fields.has(Field::phys_addr)) out.append_address(sample.physical_address);
  if (fields.has(Field::data_page_size)) print_page_size(sample.data_page_size, out);
  if (fields.has(Field::code_page_size)) print_page_size(sample.code_page_size, out);
}

void SampleDetails::print_json(const Subject& it, TextBuffer& out) {
  const Sample& sample = it.sample;
  const auto add = [&](Field field, const auto& value) {
    if (it.fields.has(field)) out.append(formatted(R"("{}":{},)", name_of(field), value));
  };
  const auto hex = [](u64 value) { return formatted(R"("{:#x}")", value); };
  const auto object_of = [&](u64 mask, const perfdata::Registers& registers) {
    std::vector<std::string> members;
    for_each_register(mask, registers, [&](std::string_view name, u64 value) {
      members.push_back(formatted(R"("{}":{})", name, hex(value)));
    });
    return formatted("{{{}}}", joined(members, ","));
  };

  const Weights weights(it);
  add(Field::addr, hex(sample.address));
  add(Field::data_src, hex(sample.data_source));
  add(Field::weight, weights.whole);
  add(Field::ins_lat, weights.instruction);
  add(Field::retire_lat, weights.retirement);
  add(Field::cgroup, json_string(cgroup_name(sample.cgroup)));
  add(Field::phys_addr, hex(sample.physical_address));
  add(Field::data_page_size, sample.data_page_size);
  add(Field::code_page_size, sample.code_page_size);
  if (it.fields.has(Field::bpf_output)) {
    add(Field::bpf_output, formatted(R"("{}")", hex_digits(sample.raw)));
  }
  if (it.fields.has(Field::iregs)) {
    add(Field::iregs, object_of(it.attribute.sample_regs_intr, sample.interrupt_registers));
  }
  if (it.fields.has(Field::uregs)) {
    add(Field::uregs, object_of(it.attribute.sample_regs_user, sample.user_registers));
  }

  std::vector<std::string> branches(it.fields.has(Field::brstack) ? sample.branches.size() : 0);
  for (size_t i = 0; i < branches.size(); ++i) {
    branches[i] = formatted(R"({{"from":{},"to":{}}})", hex(sample.branches[i].from),
                            hex(sample.branches[i].to));
  }
  add(Field::brstack, formatted("[{}]", joined(branches, ",")));
}

// Whichever mode the sample was taken in, the address may be the other's.
std::string_view SampleDetails::text_at(Fields fields, const stacks::Thread& thread, u64 address) {
  if (fields == Fields()) return "";

  u32 place = stream_.stacks().frame_at(thread, PERF_RECORD_MISC_USER, address).place;
  if (!stream_.places().is_mapped(place)) {
    place = stream_.stacks().frame_at(thread, PERF_RECORD_MISC_KERNEL, address).place;
  }
  PlaceTexts& texts = texts_for_({.fields = fields});
  return texts.fill(*texts.slot_of(place)).frames;
}

std::string_view SampleDetails::cgroup_name(u64 id) const {
  const auto found = cgroups_.find(id);
  return found != cgroups_.end() ? found->second : std::string_view("unknown");
}

void SampleDetails::print_branches(const Subject& it, TextBuffer& out) {
  const bool shows_addresses = it.fields.has(Field::brstack);
  Fields shown = it.fields.among({Field::dso, Field::dsoff});
  if (!shows_addresses) shown.add({Field::sym, Field::symoff});

  const auto print_end = [&](u64 address) {
    if (shows_addresses) {
      out.append("0x");
      out.append_hex(address);
    }
    out.append(text_at(shown, it.thread, address).substr(shows_addresses ? 0 : 1));
  };
  for (size_t i = 0; i < it.sample.branches.size(); ++i) {
    const auto [from, to, flags] = it.sample.branches[i];
    if (shows_addresses) out.append(' ');
    print_end(from);
    out.append('/');
    print_end(to);
    print_branch_flags(flags, order_, out);
  }
}

void SampleDetails::for_each_register(u64 mask, const perfdata::Registers& registers,
                                      const std::function<void(std::string_view, u64)>& visit) {
  const stacks::Processor* processor = stream_.stacks().processor(registers.abi);
  for (size_t i = 0; i < registers.values.size(); ++i, mask &= mask - 1) {
    const size_t bit = std::countr_zero(mask);
    const bool has_name = processor != nullptr && bit < processor->registers.size();
    visit(has_name ? std::string(processor->registers[bit].name) : formatted("r{}", bit),
          registers.values[i]);
  }
}

}  // namespace perflet::views
