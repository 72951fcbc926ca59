#include "scriptlet/installation.h"

#include <bpf/bpf.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "scriptlet/globals.h"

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

// See Runtime::follow_starts.
bool must_follow_the_runtime(const kernel::Tracepoint& tracepoint) {
  return tracepoint.system == "task" || tracepoint.name() == "sched:sched_process_exec";
}

// The kernel counts these since Linux 6.7.
u64 skipped_runs(const Fd& program) {
  bpf_prog_info info{};
  u32 size = sizeof info;
  bpf_obj_get_info_by_fd(program.get(), &info, &size);
  return info.recursion_misses;
}

// Recent kernels accept some loops that they cannot bound, and end the program if one runs for too
// long. They say so on the program's error stream, which is newer than perflet's libbpf.
std::string kernel_complaint(const Fd& program) {
  constexpr int read_stream_command = 37;
  constexpr u32 error_stream = 2;

  std::array<char, 256> text{};
  struct {
    char* text;
    u32 size, stream, program, unused;
  } request{text.data(), text.size() - 1, error_stream, static_cast<u32>(program.get()), 0};
  syscall(SYS_bpf, read_stream_command, &request, sizeof request);
  return std::string(cut(text.data(), "\n").first);
}

}  // namespace

const Scriptlet& Installation::add(const std::string& path, u64 period,
                                   const CompileOptions& options, const kernel::Tracefs& tracefs) {
  if (scriptlets_.empty()) {
    // It loads while clang runs.
    Scriptlet::claim_sections();
    loading_runtime_ = std::async(std::launch::async, [this] { return Runtime(scope_); });
  }

  const Scriptlet& scriptlet = scriptlets_.emplace_back(
      path,
      path.ends_with(".c") ? compile(path, InstructionSet::native, options) : read_file(path));

  for (const Program& program : scriptlet.programs()) {
    if (!program.section.attached) continue;
    try {
      for (const kernel::Tracepoint& tracepoint : tracefs.find(program.section.tracepoints)) {
        sites_.push_back({&scriptlet, &program, tracepoint, RecordShape(tracepoint, period)});
        // A tracepoint's first event takes 10 ms to open, which can pass while the runtime loads.
        if (!must_follow_the_runtime(tracepoint)) open_anchor(tracepoint);
      }
    } catch (const Error& error) {
      throw error.within(scriptlet.describe(program));
    }
  }
  return scriptlet;
}

void Installation::set_global(const std::string& name, const std::string& value) {
  bool is_found = false;
  std::vector<std::string> names;
  for (Scriptlet& scriptlet : scriptlets_) {
    is_found |= scriptlet::set_global(scriptlet.object(), name, value);
    std::ranges::move(names_of_globals(scriptlet.object()), std::back_inserter(names));
  }
  if (!is_found) {
    throw Error("no scriptlet has a global `{}`", name).note("{}", suggest(name, names));
  }
}

void Installation::pin(const std::string& folder) const {
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    throw Error::system("cannot create {}", folder);
  }
  for (const Scriptlet& scriptlet : scriptlets_) scriptlet.pin(folder);
}

void Installation::attach() {
  runtime_ = loading_runtime_.get();
  for (Scriptlet& scriptlet : scriptlets_) scriptlet.load(runtime_->linkage());

  runtime_->follow_starts();
  for (u32 index = 0; index < sites_.size(); ++index) attach(sites_[index], index);
  runtime_->follow_exits();
}

void Installation::attach(const Site& site, u32 index) {
  runtime_->set_site(index, site.shape.site());
  if (site.shape.site().user_argument_count > 0) attach_pager(site);

  const kernel::PerfEvent& anchor = open_anchor(site.tracepoint);
  site_ids_.push_back(anchor.id());
  if (!link_to(anchor, site.program->gated, index)) throw attach_failure(site);
  log::verbose("{} is attached to {}", site.scriptlet->describe(*site.program),
               site.tracepoint.name());
}

// The tracepoint itself waits for a string that is not paged in, which a scriptlet cannot do. This
// program can, since Linux 7.2, and runs first. Without it such a string shows as "(fault)".
void Installation::attach_pager(const Site& site) {
  const Instructions code = pager(site.shape.site(), runtime_->linkage()).instructions;
  bpf_prog_load_opts options{.sz = sizeof options, .prog_flags = BPF_F_SLEEPABLE};
  const Fd program(bpf_prog_load(BPF_PROG_TYPE_TRACEPOINT, "perflet_pager", "Dual MIT/GPL",
                                 code.data(), code.size(), &options));
  if (program) link_to(open_anchor(site.tracepoint), program, 0);
}

// A program belongs to the tracepoint, whichever event it is attached through. On an event that
// children inherit, it would be detached when the first child exits; so this one is on perflet
// itself, and is never enabled.
const kernel::PerfEvent& Installation::open_anchor(const kernel::Tracepoint& tracepoint) {
  const perf_event_attr attribute{
      .type = PERF_TYPE_TRACEPOINT, .config = tracepoint.format.id, .disabled = 1};
  const kernel::Place place{.tid = kernel::Place::this_thread};
  auto anchor = kernel::PerfEvent::open(attribute, place);
  if (!anchor) throw kernel::open_failure(tracepoint.name(), attribute, place);
  return anchors_.emplace_back(std::move(*anchor));
}

bool Installation::link_to(const kernel::PerfEvent& anchor, const Fd& program, u64 cookie) {
  bpf_link_create_opts options{.sz = sizeof options};
  options.perf_event.bpf_cookie = cookie;
  return static_cast<bool>(
      links_.emplace_back(bpf_link_create(program.get(), anchor.fd(), BPF_PERF_EVENT, &options)));
}

void Installation::report_mishaps() const {
  for (const Scriptlet& scriptlet : scriptlets_) {
    for (const Program& program : scriptlet.programs()) {
      if (!program.gated) continue;

      if (const u64 skipped = skipped_runs(program.gated)) {
        log::warning("{} missed {} that fired, in any task, while the CPU was busy with BPF",
                     scriptlet.describe(program), count_of(skipped, "event"));
      }
      if (const std::string complaint = kernel_complaint(program.gated); !complaint.empty()) {
        log::warning(
            "{} was cut short, which hides its event from every tracer\n  the kernel says: {}",
            scriptlet.describe(program), complaint);
      }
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
