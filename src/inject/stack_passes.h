#pragma once

#include "inject/chain_conversion.h"
#include "inject/jit_injection.h"
#include "stacks/shortfalls.h"

namespace perflet::inject {

// The passes that need the stack of each sample, which is found once for both.
class StackPasses {
 public:
  // `machine` is kept up by the caller. Without `jit`, no code is injected.
  StackPasses(const perfdata::Reader& reader, stacks::Machine& machine,
              const stacks::NameOptions& names, bool converts_chains,
              std::optional<JitInjection::Destination> jit);

  // Takes the records other than samples, before the machine does.
  void apply(const perfdata::Entry& entry);

  // What is to be written for `record`, which is the sample of `entry` or an altered copy. Valid
  // until the next call.
  Bytes rewrite(const perfdata::Entry& entry, Bytes record);

  // Of the sample that was rewritten last.
  const stacks::Stack& latest_stack() const { return stack_; }

  void finish();

  perfdata::BuildIds build_ids() const { return jit_ ? jit_->build_ids() : perfdata::BuildIds(); }

 private:
  const perfdata::Reader& reader_;
  stacks::Machine& machine_;
  stacks::Resolver resolver_;
  std::optional<ChainConversion> conversion_;
  std::optional<JitInjection> jit_;
  std::vector<perfdata::Sample> samples_;
  stacks::Stack stack_;
  stacks::Shortfalls shortfalls_;
};

}  // namespace perflet::inject
