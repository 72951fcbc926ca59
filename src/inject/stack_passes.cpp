#include "inject/stack_passes.h"

#include "base/log.h"

namespace perflet::inject {

using namespace perfdata;

StackPasses::StackPasses(const Reader& reader, stacks::Machine& machine,
                         const stacks::NameOptions& names, bool converts_chains,
                         std::optional<JitInjection::Destination> jit)
    : reader_(reader),
      machine_(machine),
      resolver_(reader, machine, {.names = names, .inlining = stacks::Inlining::never}) {
  const bool has_copies =
      std::ranges::any_of(reader.header().events, stacks::copies_stacks, &Event::attribute);
  if (converts_chains) {
    conversion_.emplace(reader.header().order);
    if (!has_copies) log::warning("{} has no copies of stacks to convert", reader.container().name);
  }
  if (jit) {
    jit->keeps_stack_copies = has_copies && !converts_chains;
    jit_.emplace(reader, machine, resolver_, std::move(*jit));
  }
}

void StackPasses::apply(const Entry& entry) {
  resolver_.jit.apply(entry);
  if (jit_) jit_->apply(entry.record);
}

Bytes StackPasses::rewrite(const Entry& entry, Bytes record) {
  stack_ = {};
  // One of no known event cannot be taken apart, and may hold a copy of a stack too.
  if (entry.event == Entry::no_event) return conversion_ ? Bytes() : record;

  const Attribute& attribute = reader_.header().events[entry.event].attribute;
  const bool converts = conversion_ && stacks::copies_stacks(attribute);
  if (!converts && !jit_) return record;

  if (entry.event >= samples_.size()) samples_.resize(entry.event + 1);
  Sample& sample = samples_[entry.event];
  const Record framed(record.data(), entry.record.order());
  const SampleLayout& layout = reader_.events().layout(entry.event);
  layout.decode(framed, sample);

  resolver_.jit.advance_to(sample.time);
  stack_ = resolver_.stacks.read(attribute, sample, machine_.thread(sample.pid, sample.tid));
  shortfalls_.add_samples(1);
  if (jit_) jit_->add_code_of(entry.event, sample, stack_);
  return converts ? conversion_->convert({framed, layout, attribute, sample}, stack_) : record;
}

void StackPasses::finish() {
  if (jit_) jit_->finish();
  if (conversion_) shortfalls_.report(reader_.container().name, resolver_);
}

}  // namespace perflet::inject
