#include "scriptlet/runtime.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/embedded_file.h"
#include "base/error.h"
#include "base/text.h"
#include "kernel/cpus.h"
#include "scriptlet/map_allocation.h"

namespace perflet::scriptlet {

// runtime.bpf.c and keep_all.bpf.c, compiled.
std::span<const EmbeddedFile> runtime_objects();

namespace {

static_assert(PERFLET_MAX_CPUS == kernel::max_cpus);

Error setup_failure(const LibbpfWarnings& warnings) {
  return Error::system("cannot prepare the kernel for scriptlets")
      .note("they need Linux 5.15 or later with CONFIG_DEBUG_INFO_BTF, and the bpf system call")
      .note("{}", warnings.text())
      .unavailable();
}

}  // namespace

std::string_view keep_all_object() {
  return runtime_objects().back().content;
}

Runtime::Runtime(Scope scope) : scope_(std::move(scope)) {
  const LibbpfWarnings warnings;
  const std::string_view image = runtime_objects().front().content;
  const bpf_object_open_opts options{.sz = sizeof options, .object_name = "perflet"};
  object_.reset(bpf_object__open_mem(image.data(), image.size(), &options));
  if (!object_) throw setup_failure(warnings);

  bpf_map__set_max_entries(bpf_object__find_map_by_name(object_.get(), "seeds"),
                           std::max<size_t>(scope_.ids.size(), 1));
  if (!can_allocate_in_programs()) {
    // Only probes on programs would use it, and those are refused.
    bpf_map* hits = bpf_object__find_map_by_name(object_.get(), "user_hits");
    bpf_map__set_map_flags(hits, 0);
    bpf_map__set_max_entries(hits, 1);
  }
  if (bpf_object__load(object_.get()) != 0) throw setup_failure(warnings);

  auto mapping = Mapping::create(map_fd("scope"), sizeof(perflet_scope), PROT_READ | PROT_WRITE);
  if (!mapping) throw setup_failure(warnings);
  shared_ = std::move(*mapping);

  const int emit = program_fd("emit");
  const int emit_hit = program_fd("emit_hit");
  update("emitter", 0, &emit);
  update("hit_emitter", 0, &emit_hit);
}

Linkage Runtime::linkage() const {
  return {.scope_map = map_fd("scope"),
          .emitter_map = map_fd("emitter"),
          .hit_emitter_map = map_fd("hit_emitter"),
          .kernel_hit_map = map_fd("kernel_hits"),
          .user_hit_map = map_fd("user_hits")};
}

void Runtime::set_site(u32 index, const perflet_site& site) {
  if (index >= PERFLET_MAX_SITES) {
    throw Error("scriptlets can be attached in at most {} places", u32{PERFLET_MAX_SITES});
  }
  update("sites", index, &site);
}

void Runtime::follow_starts() {
  if (scope_.ids.empty()) {
    std::ranges::fill(shared().recorded, ~u64{0});
    return;
  }
  shared().follow_children = scope_.follow_children ? 1 : 0;
  shared().name_every_task = scope_.kind != PERFLET_SEED_COMMAND ? 1 : 0;
  for (const char* program : {"on_new_task", "on_rename", "on_exec"}) attach(program);
}

void Runtime::follow_exits() {
  if (scope_.ids.empty()) return;
  attach("on_exit");
  seed();
}

void Runtime::attach(const char* program) {
  const char* section =
      bpf_program__section_name(bpf_object__find_program_by_name(object_.get(), program));
  const std::string tracepoint(cut(section, "/").second);
  if (!links_.emplace_back(bpf_raw_tracepoint_open(tracepoint.c_str(), program_fd(program)))) {
    throw Error::system("cannot follow tasks through the tracepoint {}", tracepoint);
  }
}

// Only BPF can tell the kernel's own id of a thread in a PID namespace.
void Runtime::seed() {
  for (const pid_t id : scope_.ids) update("seeds", id, &scope_.kind);
  walk_tasks("seed");
}

std::vector<perflet_sleeper> Runtime::sleepers() const {
  const std::string output = walk_tasks("list_sleepers");
  std::vector<perflet_sleeper> all(output.size() / sizeof(perflet_sleeper));
  output.copy(reinterpret_cast<char*>(all.data()), all.size() * sizeof(perflet_sleeper));
  return all;
}

// Returns what the program writes.
std::string Runtime::walk_tasks(const char* program) const {
  const Fd link(bpf_link_create(program_fd(program), 0, BPF_TRACE_ITER, nullptr));
  const Fd walk(link ? bpf_iter_create(link.get()) : -1);

  std::string output;
  std::array<char, 16384> piece{};
  while (walk) {
    const ssize_t size = read(walk.get(), piece.data(), piece.size());
    if (size == 0) return output;
    if (size > 0) output.append(piece.data(), size);
    // The kernel interrupts a long walk that has no output.
    if (size < 0 && errno != EAGAIN && errno != EINTR) break;
  }
  throw Error::system("cannot find the tasks to record");
}

void Runtime::start(std::span<const int> cpus) {
  for (const int cpu : cpus) shared().cpu_is_recorded[cpu] = 1;
}

void Runtime::stop() {
  std::ranges::fill(shared().cpu_is_recorded, 0);
}

u64 Runtime::lost(u32 index) const {
  perflet_site site{};
  if (bpf_map_lookup_elem(map_fd("sites"), &index, &site) != 0) {
    throw Error::system("cannot read the count of lost samples");
  }
  return site.lost;
}

int Runtime::map_fd(const char* name) const {
  return bpf_object__find_map_fd_by_name(object_.get(), name);
}

int Runtime::program_fd(const char* name) const {
  return bpf_program__fd(bpf_object__find_program_by_name(object_.get(), name));
}

void Runtime::update(const char* map, u32 key, const void* value) const {
  if (bpf_map_update_elem(map_fd(map), &key, value, BPF_ANY) != 0) {
    throw Error::system("cannot fill perflet's map `{}`", map);
  }
}

perflet_scope& Runtime::shared() const {
  return *reinterpret_cast<perflet_scope*>(shared_.bytes().data());
}

}  // namespace perflet::scriptlet
