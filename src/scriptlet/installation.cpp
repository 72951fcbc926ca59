#include "scriptlet/installation.h"

#include <bpf/bpf.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/folder_entry.h"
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
    if (!field.is_common()) fields.push_back(formatted("{} at {}", field.name, field.offset));
  }
  return Error("{} makes an out-of-range access to the record of {}", program,
               site.tracepoint.name())
      .note("the record has {} bytes: {}", site.shape.site().fixed_size, joined(fields, ", "));
}

// See Runtime::follow_starts.
bool must_follow_the_runtime(const kernel::Tracepoint& tracepoint) {
  return tracepoint.system == "task" || tracepoint.name() == "sched:sched_process_exec";
}

// The kernel counts these since Linux 6.7.
u64 skipped_runs(int program) {
  bpf_prog_info info{};
  u32 size = sizeof info;
  bpf_obj_get_info_by_fd(program, &info, &size);
  return info.recursion_misses;
}

// Recent kernels accept some loops that they cannot bound, and end the program if one runs for too
// long. They say so on the program's error stream, which is newer than perflet's libbpf.
std::string kernel_complaint(int program) {
  constexpr int read_stream_command = 37;
  constexpr u32 error_stream = 2;

  std::array<char, 256> text{};
  struct {
    char* text;
    u32 size, stream, program, unused;
  } request{text.data(), text.size() - 1, error_stream, static_cast<u32>(program), 0};
  syscall(SYS_bpf, read_stream_command, &request, sizeof request);
  return std::string(cut(text.data(), "\n").first);
}

}  // namespace

void Installation::start_loading_runtime() {
  if (loading_runtime_.valid()) return;
  Scriptlet::claim_sections();
  loading_runtime_ = std::async(std::launch::async, [this] { return Runtime(scope_); });
}

const Scriptlet& Installation::add(const kernel::EventRequest& request, u64 period,
                                   const kernel::Tracefs& tracefs) {
  // It loads while clang runs.
  start_loading_runtime();
  Scriptlet& added = request.kind == kernel::EventRequest::Kind::probe
                         ? add_one_liner(request, period, tracefs)
                         : add_file(request.name, period, tracefs);
  if (!request.cgroup.empty()) added.confine_to(request.cgroup);
  return added;
}

Scriptlet& Installation::add_file(const std::string& path, u64 period,
                                  const kernel::Tracefs& tracefs) {
  Scriptlet& scriptlet = scriptlets_.emplace_back(
      path, path.ends_with(".c") ? compile(path, InstructionSet::native, compiler_)
                                 : read_scriptlet(path));

  for (Program& program : scriptlet.programs()) {
    if (!program.section.attached || program.section.sampled) continue;
    try {
      if (program.section.probe) {
        add_site(scriptlet, program, define(*program.section.probe, tracefs), period);
        continue;
      }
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

Scriptlet& Installation::add_one_liner(const kernel::EventRequest& request, u64 period,
                                       const kernel::Tracefs& tracefs) {
  probe::Spec spec = probe::Spec::parse(request.name);
  spec.is_one_liner = true;
  if (!request.filter.empty()) {
    spec.names_in_filter = probe::names_used(request.filter);
    spec.names_wanted_as_text = probe::names_used_as_text(request.filter);
  }

  ProbeEvents& events = define(spec, tracefs);
  const probe::Probe& probe = events.probe();
  Scriptlet& scriptlet =
      request.filter.empty()
          ? scriptlets_.emplace_back(spec.name, keep_all_object())
          : scriptlets_.emplace_back(
                "--filter", compile_filter(probe::filter_source(request.filter, probe.fields,
                                                                probe.find_enumerator),
                                           compiler_));
  add_site(scriptlet, scriptlet.programs().front(), events, period);
  return scriptlet;
}

ProbeEvents& Installation::define(const probe::Spec& spec, const kernel::Tracefs& tracefs) {
  using Kind = kernel::ProbeDefinitions::Kind;
  kernel::ProbeDefinitions::require(spec.executable.empty() ? Kind::kprobe : Kind::uprobe, tracefs);

  std::vector<std::string> taken;
  taken.reserve(probes_.size());
  for (const ProbeEvents& other : probes_) taken.push_back(other.tracepoint().format.name);
  const std::string name = probe::unused_name(spec.event_name(), taken, 1);
  if (name != spec.event_name() && !spec.may_rename) {
    throw Error("two probes have the name `{}`", spec.event_name())
        .note("rename one, or start it with force=yes; to have it numbered");
  }

  probe::Probe probe = probe::resolve(spec, surroundings_);
  if (!definitions_) definitions_.emplace(tracefs);
  return probes_.emplace_back(std::move(probe), name, *definitions_);
}

void Installation::add_site(const Scriptlet& scriptlet, Program& program, ProbeEvents& probe,
                            u64 period) {
  program.record = &probe.record();
  sites_.push_back({&scriptlet, &program, probe.tracepoint(),
                    RecordShape(probe.record(), probe.tracepoint(), period), &probe});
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
  const auto entry = FolderEntry::at(folder.substr(0, folder.find_last_not_of('/') + 1));
  if (!entry || (mkdirat(entry->folder(), entry->name(), S_IRWXU) != 0 && errno != EEXIST)) {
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
  if (!types_to_arm().empty()) runtime_->forget_hits_at_exit();
}

void Installation::attach(const Site& site, u32 index) {
  runtime_->set_site(index, site.shape.site());
  if (site.probe != nullptr) {
    site_ids_.push_back(site.probe->attach(site.program->attached_fd(), index,
                                           site.scriptlet->confined(runtime_->linkage())));
    return;
  }
  if (site.shape.site().user_argument_count > 0) attach_pager(site);

  Anchor& anchor = open_anchor(site.tracepoint);
  site_ids_.push_back(anchor.id());
  if (!anchor.attach(site.program->attached_fd(), index)) throw attach_failure(site);
  log::verbose("{} is attached to {}", site.scriptlet->describe(*site.program),
               site.tracepoint.name());
}

// The tracepoint itself waits for a string that is not paged in, which a scriptlet cannot do. This
// program can, since Linux 7.2, and runs first. Without it such a string shows as "(fault)".
void Installation::attach_pager(const Site& site) {
  const Instructions code =
      pager(site.shape.site(), site.scriptlet->confined(runtime_->linkage())).instructions;
  bpf_prog_load_opts options{.sz = sizeof options, .prog_flags = BPF_F_SLEEPABLE};
  const Fd program(bpf_prog_load(BPF_PROG_TYPE_TRACEPOINT, "perflet_pager", "Dual MIT/GPL",
                                 code.data(), code.size(), &options));
  if (program) open_anchor(site.tracepoint).attach(program.get(), 0);
}

Anchor& Installation::open_anchor(const kernel::Tracepoint& tracepoint) {
  return anchors_.emplace_back(tracepoint.format.id, tracepoint.name());
}

std::vector<u32> Installation::types_to_arm() const {
  std::vector<u32> types;
  for (const ProbeEvents& probe : probes_) {
    types.append_range(probe.types_to_arm());
  }
  return types;
}

void Installation::report(std::span<const Durations> durations) const {
  for (size_t index = 0; index < sites_.size(); ++index) {
    if (sites_[index].probe != nullptr) scriptlet::report(*sites_[index].probe, durations[index]);
  }
  for (const Scriptlet& scriptlet : scriptlets_) {
    for (const Program& program : scriptlet.programs()) {
      if (!program.section.attached) continue;

      if (const u64 skipped = skipped_runs(program.attached_fd())) {
        log::warning("{} missed {} that fired, in any task, while the CPU was busy with BPF",
                     scriptlet.describe(program), count_of(skipped, "event"));
      }
      if (const std::string complaint = kernel_complaint(program.attached_fd());
          !complaint.empty()) {
        log::warning(
            "{} was cut short, which hides its event from every tracer\n  the kernel says: {}",
            scriptlet.describe(program), complaint);
      }
    }
  }
}

std::vector<int> Installation::descriptors() {
  std::vector<int> all;
  for (const Anchor& anchor : anchors_) anchor.add_descriptors_to(all);
  for (ProbeEvents& probe : probes_) probe.add_descriptors_to(all);
  if (runtime_) {
    for (const Fd& link : runtime_->links()) all.push_back(link.get());
  }
  return all;
}

}  // namespace perflet::scriptlet
