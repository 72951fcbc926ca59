#include "scriptlet/anchor.h"

#include <bpf/bpf.h>

namespace perflet::scriptlet {
namespace {

// The kernel arms a uprobe in the process of any event on it, unless that waits for an exec.
kernel::PerfEvent open_anchor(u32 type, std::string_view name) {
  const perf_event_attr attribute{
      .type = PERF_TYPE_TRACEPOINT, .config = type, .disabled = 1, .enable_on_exec = 1};
  const kernel::Place place{.tid = kernel::Place::this_thread};
  auto event = kernel::PerfEvent::open(attribute, place);
  if (!event) throw kernel::open_failure(name, attribute, place);
  return std::move(*event);
}

}  // namespace

Anchor::Anchor(u32 type, std::string_view name) : event_(open_anchor(type, name)) {}

bool Anchor::attach(int program, u64 cookie) {
  bpf_link_create_opts options{.sz = sizeof options};
  options.perf_event.bpf_cookie = cookie;
  link_ = Fd(bpf_link_create(program, event_.fd(), BPF_PERF_EVENT, &options));
  return static_cast<bool>(link_);
}

void Anchor::add_descriptors_to(std::vector<int>& all) const {
  all.insert(all.end(), {event_.fd(), link_.get()});
}

}  // namespace perflet::scriptlet
