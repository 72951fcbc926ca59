#include <memory>

#include "binary/jit_dump.h"
#include "stacks/module_kinds.h"

namespace perflet::stacks {
namespace {

using binary::JitDump;

class JitModule final : public Module {
 public:
  explicit JitModule(const JitDump& dump) : dump_(dump) {}

  void prepare(Detail) const override {}

  Description describe(u64 offset, bool is_return_address, Detail detail) const override {
    const JitDump::Function& function = dump_.function_at(offset);
    const u64 start = dump_.offset_of(function);
    Description description{.frames = {{function.name}}, .symbol_start = start};
    if (detail != Detail::inlined_calls_and_lines) return description;

    const u64 distance = offset - start - (is_return_address && offset != start ? 1 : 0);
    for (const JitDump::Line& line : dump_.lines_of(function)) {
      if (line.offset <= distance) description.frames[0] = {function.name, line.file, line.number};
    }
    return description;
  }

  Lack lack() const override { return {.cause = "has functions without names"}; }

 private:
  const JitDump& dump_;
};

}  // namespace

std::unique_ptr<Module> jit_module(const Origin& origin) {
  return std::make_unique<JitModule>(*origin.dump);
}

}  // namespace perflet::stacks
