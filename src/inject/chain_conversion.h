#pragma once

#include "base/byte_writer.h"
#include "stacks/shortfalls.h"

namespace perflet::inject {

// Replaces the registers and the copy of the stack in each sample by the call chain that they lead
// to. Neither is kept, as either can hold secrets.
class ChainConversion {
 public:
  // `machine` is kept up by the caller.
  ChainConversion(const perfdata::Reader& reader, stacks::Machine& machine,
                  const stacks::NameOptions& names);

  // Makes the events of `header` true of the result.
  static void describe(perfdata::Header& header);

  // `record` is a sample of the reader's event `event`. The result is valid until the next call.
  Bytes convert(const perfdata::Record& record, u32 event);

  // Says which stacks are not whole.
  void finish();

 private:
  void write_chain(const perfdata::Sample& sample, const stacks::Stack& stack, size_t room);

  const perfdata::Reader& reader_;
  stacks::Machine& machine_;
  stacks::Modules modules_;
  stacks::Places places_;
  stacks::StackReader stacks_;
  std::vector<perfdata::Sample> samples_;
  stacks::Shortfalls shortfalls_;
  ByteWriter out_;
};

}  // namespace perflet::inject
