#include "scriptlet/installation.h"

#include <bpf/bpf.h>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"

namespace perflet::scriptlet {
namespace {

Error attach_failure(const Site& site) {
  const std::string program = site.scriptlet->describe(*site.program);
  if (errno == E2BIG) {
    return Error("{} cannot be attached to {}, which has the kernel's limit of 64 programs",
                 program, site.tracepoint.name());
  }
  if (errno != EACCES) {
    return Error::system("{} cannot be attached to {}", program, site.tracepoint.name());
  }

  std::vector<std::string> fields;
  for (const auto& field : site.tracepoint.format.fields) {
    if (!field.is_common()) fields.push_back(fmt::format("{} at {}", field.name, field.offset));
  }
  return Error("{} makes an out-of-range access to the record of {}", program,
               site.tracepoint.name())
      .note("the record has {} bytes: {}", site.shape.site().fixed_size, fmt::join(fields, ", "));
}

}  // namespace

void Installation::add(const std::string& path, u64 period, const CompileOptions& options,
                       const kernel::Tracefs& tracefs) {
  const Scriptlet& scriptlet = scriptlets_.emplace_back(
      path,
      path.ends_with(".c") ? compile(path, InstructionSet::native, options) : read_file(path));

  for (const Program& program : scriptlet.programs()) {
    if (!program.section.attached) continue;
    try {
      for (const kernel::Tracepoint& tracepoint : tracefs.find(program.section.tracepoints)) {
        sites_.push_back({&scriptlet, &program, tracepoint, RecordShape(tracepoint, period)});
      }
    } catch (const Error& error) {
      throw error.within(scriptlet.describe(program));
    }
  }
}

void Installation::load(Scope scope) {
  std::vector<perflet_site> shapes;
  shapes.reserve(sites_.size());
  for (const Site& site : sites_) shapes.push_back(site.shape.site());

  runtime_.emplace(shapes, std::move(scope));
  for (Scriptlet& scriptlet : scriptlets_) scriptlet.load(runtime_->linkage());
}

void Installation::attach() {
  for (size_t index = 0; index < sites_.size(); ++index) attach(sites_[index], index);
  runtime_->follow_tasks();
}

// A program belongs to the tracepoint, whichever event it is attached through. On an event that
// children inherit, it would be detached when the first child exits; so this one is on perflet
// itself, and is never enabled.
void Installation::attach(const Site& site, u64 index) {
  const perf_event_attr attribute{
      .type = PERF_TYPE_TRACEPOINT, .config = site.tracepoint.format.id, .disabled = 1};
  const kernel::Place place{.tid = kernel::Place::this_thread};
  auto anchor = kernel::PerfEvent::open(attribute, place);
  if (!anchor) throw kernel::open_failure(site.tracepoint.name(), attribute, place);
  const int event = anchors_.emplace_back(std::move(*anchor)).fd();

  bpf_link_create_opts options{.sz = sizeof options};
  options.perf_event.bpf_cookie = index;
  if (!links_.emplace_back(
          bpf_link_create(site.program->gated.get(), event, BPF_PERF_EVENT, &options))) {
    throw attach_failure(site);
  }
  log::verbose("{} is attached to {}", site.scriptlet->describe(*site.program),
               site.tracepoint.name());
}

void Installation::report_skipped_runs() const {
  for (const Scriptlet& scriptlet : scriptlets_) {
    for (const Program& program : scriptlet.programs()) {
      bpf_prog_info info{};
      u32 size = sizeof info;
      if (!program.gated || bpf_obj_get_info_by_fd(program.gated.get(), &info, &size) != 0 ||
          info.recursion_misses == 0) {
        continue;
      }
      log::warning("{} missed {} that fired while the CPU was busy with BPF, in any task",
                   scriptlet.describe(program), count_of(info.recursion_misses, "event"));
    }
  }
}

std::vector<int> Installation::descriptors() const {
  std::vector<int> all;
  all.reserve(anchors_.size() + links_.size());
  for (const kernel::PerfEvent& anchor : anchors_) all.push_back(anchor.fd());
  for (const Fd& link : links_) all.push_back(link.get());
  if (runtime_) {
    for (const Fd& link : runtime_->links()) all.push_back(link.get());
  }
  return all;
}

}  // namespace perflet::scriptlet
