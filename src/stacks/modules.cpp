#include "stacks/module.h"

namespace perflet::stacks {
namespace {

class Nameless final : public Module {
 public:
  void prepare(Detail) const override {}
  Description describe(u64, bool, Detail) const override { return {.frames = {{}}}; }
  Lack lack() const override { return {.cause = "holds no code that has a name"}; }
};

}  // namespace

struct Modules::State {
  Nameless nameless;
};

Modules::Modules(const perfdata::Reader&, NameOptions) : state_(std::make_unique<State>()) {}

Modules::~Modules() = default;

const Module& Modules::of(const Origin&) {
  return state_->nameless;
}

}  // namespace perflet::stacks
