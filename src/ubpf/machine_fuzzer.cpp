// Runs arbitrary bytes as a program. A fault is right; only a crash or a hang is a finding.
#include "base/fuzzing.h"
#include "ubpf/machine.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  using namespace perflet;
  using namespace perflet::ubpf;

  Buffer globals(64);
  Invocation invocation{.arguments = {address_of(globals.data()), address_of(data)}, .budget = {}};
  invocation.memory.add_writable(globals);
  invocation.memory.add_read_only({data, size});

  const HostFunction length = [](const Memory& memory, const Arguments& arguments) {
    return memory.text(arguments[0]).size();
  };
  fuzzing::tolerate(
      [&] { run(instructions_in({data, size}), {{1, length}}, std::move(invocation)); });
  return 0;
}
