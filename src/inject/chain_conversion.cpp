#include "inject/chain_conversion.h"

#include "perfdata/features.h"
#include "perfdata/record_buffer.h"

namespace perflet::inject {
namespace {

using namespace perfdata;

constexpr size_t word = sizeof(u64);

void describe_conversion(Attribute& attribute) {
  if (!stacks::copies_stacks(attribute)) return;
  attribute.sample_type &= ~(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
  attribute.sample_type |= PERF_SAMPLE_CALLCHAIN;
  attribute.sample_regs_user = 0;
  attribute.sample_stack_user = 0;
  attribute.exclude_callchain_user = 0;
  attribute.sample_max_stack = stacks::unwound_chain_limit;
}

// The parts of a sample that stay: around its chain, and after its copy of the stack.
struct KeptParts {
  explicit KeptParts(const ChainConversion::Decoded& input) {
    const auto& [record, layout, attribute, sample] = input;
    const Bytes body = record.bytes().subspan(Record::header_size);
    const std::byte* chain_end = record.bytes().data() + layout.raw_offset(record);
    const size_t chain_size =
        attribute.samples(PERF_SAMPLE_CALLCHAIN) ? (1 + sample.callchain.size()) * word : 0;
    const Bytes registers = sample.user_registers.values.bytes();
    before = {body.data(), chain_end - chain_size};
    between = {chain_end, registers.data() - word};

    Cursor in({registers.data() + registers.size(), body.data() + body.size()}, record.order());
    if (const auto size = in.read<u64>(); size != 0) in.skip(size + word);
    after = in.rest();
  }

  size_t size() const {
    return Record::header_size + before.size() + between.size() + after.size();
  }

  Bytes before;
  Bytes between;
  Bytes after;
};

}  // namespace

void ChainConversion::describe(Header& header) {
  for (Event& event : header.events) describe_conversion(event.attribute);
  if (auto described = header.get<EventDescriptions>()) {
    for (Event& event : described->events) describe_conversion(event.attribute);
    header.set(std::move(*described));
  }
}

Bytes ChainConversion::convert(const Decoded& input, const stacks::Stack& stack) {
  const KeptParts kept(input);
  out_.clear();
  write_record_header(out_, RecordType::sample, 0, input.record.misc());
  out_.write_bytes(kept.before);
  write_chain(input.sample, stack, (Record::largest_size - kept.size()) / word - 1);
  out_.write_bytes(kept.between);
  out_.write_bytes(kept.after);
  out_.write_at<u16>(offsetof(perf_event_header, size), out_.size());
  return out_.bytes();
}

// `room` is in words. A chain that does not fit in a record loses its root, and is marked.
void ChainConversion::write_chain(const Sample& sample, const stacks::Stack& stack, size_t room) {
  const size_t start = out_.size();
  out_.write<u64>(0);

  size_t count = 0;
  const auto add = [&](u64 address) {
    if (count == room) return out_.write_at<u64>(out_.size() - word, stacks::cut_marker);
    out_.write<u64>(address);
    ++count;
  };
  for (size_t i = 0; i < sample.callchain.size(); ++i) {
    if (stack.unwound_count != 0 && sample.callchain[i] == PERF_CONTEXT_USER) break;
    add(sample.callchain[i]);
  }
  if (stack.unwound_count != 0) {
    add(PERF_CONTEXT_USER);
    for (const stacks::Frame& frame : stack.frames.last(stack.unwound_count)) add(frame.address);
    if (stack.is_cut()) add(stacks::cut_marker);
  }
  out_.write_at<u64>(start, count);
}

}  // namespace perflet::inject
