#pragma once

#include "base/byte_writer.h"
#include "stacks/stack_reader.h"

namespace perflet::inject {

// Replaces the registers and the copy of the stack in a sample by the call chain that they lead to.
// Neither is kept, as either can hold secrets.
class ChainConversion {
 public:
  // Of an event that copies stacks.
  struct Decoded {
    const perfdata::Record& record;
    const perfdata::SampleLayout& layout;
    const perfdata::Attribute& attribute;
    const perfdata::Sample& sample;
  };

  explicit ChainConversion(ByteOrder order) : out_(order) {}

  // Makes the events of `header` true of the result.
  static void describe(perfdata::Header& header);

  // Valid until the next call.
  Bytes convert(const Decoded& input, const stacks::Stack& stack);

 private:
  void write_chain(const perfdata::Sample& sample, const stacks::Stack& stack, size_t room);

  ByteWriter out_;
};

}  // namespace perflet::inject
