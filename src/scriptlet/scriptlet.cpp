#include "scriptlet/scriptlet.h"

#include <bpf/bpf.h>

#include <algorithm>
#include <memory>

#include "base/folder_entry.h"
#include "base/log.h"
#include "base/text.h"
#include "kernel/cgroups.h"
#include "kernel/cpus.h"
#include "kernel/event_syntax.h"
#include "scriptlet/function_types.h"
#include "scriptlet/maps.h"
#include "scriptlet/native_code.h"
#include "scriptlet/refusals.h"
#include "scriptlet/source_line.h"
#include "scriptlet/ubpf_parts.h"

namespace perflet::scriptlet {
namespace {

// Only the pages that the verifier writes to are ever touched.
constexpr size_t log_size = size_t{16} << 20;

template <class Item>
std::vector<Item> copy_items(const void* items, u32 count, u32 item_size) {
  std::vector<Item> copy(item_size >= sizeof(Item) ? count : 0);
  for (size_t i = 0; i < copy.size(); ++i) {
    copy[i] = load<Item>(static_cast<const std::byte*>(items) + i * item_size);
  }
  return copy;
}

void attach_debug_info(const Code& code, bpf_prog_load_opts& options) {
  options.func_info = code.functions.data();
  options.func_info_cnt = code.functions.size();
  options.func_info_rec_size = sizeof(bpf_func_info);
  options.line_info = code.lines.data();
  options.line_info_cnt = code.lines.size();
  options.line_info_rec_size = sizeof(bpf_line_info);
}

// libbpf lets a section of globals be mapped only if BTF shows one in it that is not static.
void share_globals(bpf_object& object) {
  bpf_map* map = nullptr;
  bpf_object__for_each_map(map, &object) {
    if (!bpf_map__is_internal(map)) continue;
    bpf_map__set_map_flags(map, bpf_map__map_flags(map) | BPF_F_MMAPABLE);
  }
}

// A probe's program has parameters that only its gate can supply. One on a sampling event needs no
// gate: the event belongs to the recorded tasks, and no other tracer has it.
Code as_first_loaded(const Program& program, const Linkage& linkage) {
  if (program.record != nullptr) {
    return behind_gate(program.code, program.gate_options, linkage, *program.record);
  }
  return program.section.sampled && program.gate_options.has_wide_result
             ? with_narrow_result(program.code, program.gate_options)
             : program.code;
}

bpf_prog_type type_for(const SectionName& section) {
  if (section.sampled) return BPF_PROG_TYPE_PERF_EVENT;
  return section.probe ? BPF_PROG_TYPE_KPROBE : BPF_PROG_TYPE_TRACEPOINT;
}

// A tail call leads only to a program of the caller's type.
bpf_prog_type type_for_tail_calls(std::span<const Program> programs) {
  for (const auto type : {BPF_PROG_TYPE_TRACEPOINT, BPF_PROG_TYPE_KPROBE}) {
    for (const Program& program : programs) {
      if (program.section.attached && type_for(program.section) == type) return type;
    }
  }
  return BPF_PROG_TYPE_PERF_EVENT;
}

}  // namespace

// libbpf calls back with each program when it has relocated it and is about to load it, and gives
// the callback no way to reach an object's own state.
struct Scriptlet::Loading {
  static inline thread_local Loading* current = nullptr;

  static int prepare(bpf_program* handle, bpf_prog_load_opts* options, long /*cookie*/) {
    Program& program = *std::ranges::find(current->programs, handle, &Program::handle);
    const bpf_insn* first = bpf_program__insns(handle);
    program.code = {{first, first + bpf_program__insn_cnt(handle)},
                    copy_items<bpf_func_info>(options->func_info, options->func_info_cnt,
                                              options->func_info_rec_size),
                    copy_items<bpf_line_info>(options->line_info, options->line_info_cnt,
                                              options->line_info_rec_size)};

    current->latest = &program;
    current->unknown_argument = find_unknown_argument(program.code, program.record);
    if (current->unknown_argument) return -EINVAL;

    const Linkage& linkage = current->linkage;
    current->linked = link(as_first_loaded(program, linkage), linkage, program.record);
    attach_debug_info(current->linked, *options);
    Instructions& instructions = current->linked.instructions;
    return bpf_program__set_insns(handle, instructions.data(), instructions.size());
  }

  std::span<Program> programs;
  Linkage linkage;
  std::unique_ptr<char[]> log = std::make_unique_for_overwrite<char[]>(log_size);
  const Program* latest = nullptr;
  Code linked;
  std::optional<u32> unknown_argument;
};

void Scriptlet::claim_sections() {
  static bool claimed = false;
  if (std::exchange(claimed, true)) return;

  const libbpf_prog_handler_opts handler{.sz = sizeof handler,
                                         .prog_prepare_load_fn = Loading::prepare};
  // The null name stands for every section that libbpf does not know.
  for (const char* section : {"tp/", "tracepoint/", static_cast<const char*>(nullptr)}) {
    libbpf_register_prog_handler(section, BPF_PROG_TYPE_TRACEPOINT, {}, &handler);
  }
  for (const std::string_view kind : kernel::libbpf_probe_kinds) {
    libbpf_register_prog_handler(formatted("{}/", kind).c_str(), BPF_PROG_TYPE_KPROBE, {},
                                 &handler);
  }
}

Scriptlet::Scriptlet(std::string path, std::string_view object)
    : path_(std::move(path)), original_(object) {
  try {
    open(object);
  } catch (const Error& error) {
    throw error.within(path_);
  }
}

void Scriptlet::open(std::string_view object) {
  claim_sections();
  file_ = ObjectFile::prepare(object);

  const LibbpfWarnings warnings;
  const bpf_object_open_opts options{.sz = sizeof options, .object_name = "scriptlet"};
  object_.reset(bpf_object__open_mem(file_.image.data(), file_.image.size(), &options));
  if (!object_) throw open_failure(warnings.text());

  bpf_program* handle = nullptr;
  bpf_object__for_each_program(handle, object_.get()) programs_.push_back(inspect(handle));
  share_globals(*object_);
  make_pointer_takers_static(*object_);
  set_program_types();
  size_output_maps();
  if (!has_hooks() && std::ranges::none_of(programs_, [](const Program& program) {
        return program.section.attached;
      })) {
    throw Error("no function is attached to an event")
        .note("put SEC(\"subsystem:event\") before one, as in SEC(\"syscalls:sys_enter_openat\")");
  }
}

Program Scriptlet::inspect(bpf_program* handle) {
  Program program{.name = bpf_program__name(handle), .handle = handle};
  const std::string_view section = bpf_program__section_name(handle);
  try {
    // libbpf takes an object's only function for a program, even if it has no section.
    program.section =
        section == ".text" ? SectionName{.attached = false} : SectionName::parse(section);
  } catch (const Error& error) {
    throw error.within(formatted("SEC(\"{}\")", section));
  }

  btf* types = bpf_object__btf(object_.get());
  const std::optional<s64> size = result_size(types, program.name);
  if (size == 0) {
    throw Error("`{}` returns void", program.name)
        .note("return 0 to drop the event, and anything else to keep it");
  }
  program.gate_options = {.for_every_task = program.section.for_every_task,
                          .has_wide_result = size == sizeof(u64),
                          .static_type = add_static_function(types, program.name)};
  return program;
}

void Scriptlet::confine_to(const std::string& cgroup) {
  for (const Program& program : programs_) {
    const SectionName& section = program.section;
    if (section.probe ? section.probe->for_every_task : section.for_every_task) {
      throw Error::usage("{} has `scope=all`, which cannot follow -G", describe(program));
    }
  }

  const auto id = kernel::unified_cgroup_id(kernel::open_cgroup(cgroup));
  if (!id) {
    throw Error("cannot apply -G {} to {}", cgroup, path_)
        .note("scriptlets and probes follow only cgroups of version 2");
  }
  cgroup_ = *id;
}

Linkage Scriptlet::confined(Linkage linkage) const {
  linkage.cgroup = cgroup_;
  return linkage;
}

void Scriptlet::load(Linkage linkage) {
  try {
    legacy_maps_ = create_legacy_maps(file_.legacy_maps);
  } catch (const Error& error) {
    throw error.within(path_);
  }
  linkage = confined(linkage);
  linkage.legacy_maps = legacy_maps_;
  linkage.builtin_type = add_static_function(bpf_object__btf(object_.get()), "perflet_recorded");

  Loading loading{.programs = programs_, .linkage = linkage};
  loading.log[0] = '\0';
  for (const Program& program : programs_) {
    bpf_program__set_log_buf(program.handle, loading.log.get(), log_size);
  }

  // A tracepoint's program is first loaded as it was written, which is how tail calls must find it.
  const LibbpfWarnings warnings;
  Loading::current = &loading;
  const bool loaded = bpf_object__load(object_.get()) == 0;
  Loading::current = nullptr;
  if (loading.unknown_argument) {
    const Program& program = *loading.latest;
    throw unknown_argument({path_, program.name, program.code, *object_}, *loading.unknown_argument,
                           program.record);
  }
  if (!loaded && loading.latest != nullptr && loading.log[0] != '\0') {
    throw rejection({path_, loading.latest->name, loading.linked, *object_}, loading.log.get());
  }
  if (!loaded) throw load_failure(*object_, warnings.text()).within(path_);

  for (const Map& map : maps()) {
    log::verbose("{}: map `{}`: {}", path_, map.name, map.shape.describe());
  }
  for (Program& program : programs_) {
    if (cgroup_ != 0 && asks_about_threads(program.code)) {
      throw Error::usage("{} calls perflet_recorded, which cannot follow -G", describe(program));
    }
    if (!program.section.tracepoints.empty()) load_gated(program, loading);
  }
}

void Scriptlet::load_gated(Program& program, const Loading& loading) {
  const Code code =
      link(behind_gate(program.code, program.gate_options, loading.linkage), loading.linkage);
  bpf_prog_load_opts options{.sz = sizeof options};
  if (!code.functions.empty()) {
    options.prog_btf_fd = bpf_object__btf_fd(object_.get());
    attach_debug_info(code, options);
  }
  // With no level set, libbpf asks for the log only after a failure.
  options.log_buf = loading.log.get();
  options.log_size = log_size;

  program.gated =
      Fd(bpf_prog_load(BPF_PROG_TYPE_TRACEPOINT, program.name.c_str(), file_.license.c_str(),
                       code.instructions.data(), code.instructions.size(), &options));
  if (!program.gated) throw rejection({path_, program.name, code, *object_}, loading.log.get());
}

void Scriptlet::set_program_types() {
  for (const Program& program : programs_) {
    const bpf_prog_type type =
        program.section.attached ? type_for(program.section) : type_for_tail_calls(programs_);
    if (bpf_program__type(program.handle) != type) bpf_program__set_type(program.handle, type);
  }
}

// Output goes to the slot of the current CPU, so one that is too short would lose it on the others.
void Scriptlet::size_output_maps() {
  const u32 cpus = kernel::possible_cpus();
  for (LegacyMap& legacy : file_.legacy_maps) {
    MapShape& shape = legacy.definition;
    if (shape.type == BPF_MAP_TYPE_PERF_EVENT_ARRAY) {
      shape.max_entries = std::max(shape.max_entries, cpus);
    }
  }
  bpf_map* modern = nullptr;
  bpf_object__for_each_map(modern, object_.get()) {
    if (bpf_map__type(modern) != BPF_MAP_TYPE_PERF_EVENT_ARRAY) continue;
    bpf_map__set_max_entries(modern, std::max(bpf_map__max_entries(modern), cpus));
  }
}

std::vector<Map> Scriptlet::maps() const {
  std::vector<Map> all;
  for (const LegacyMap& legacy : file_.legacy_maps) {
    const int fd = legacy_maps_.empty() ? -1 : legacy_maps_[all.size()].get();
    all.push_back({.name = legacy.name, .shape = legacy.definition, .fd = fd});
  }
  bpf_map* modern = nullptr;
  bpf_object__for_each_map(modern, object_.get()) {
    // libbpf puts the object's name before that of a section of globals.
    const std::string name = bpf_map__name(modern);
    const bool holds_globals = bpf_map__is_internal(modern) && name.contains('.');
    all.push_back({holds_globals ? name.substr(name.find('.')) : name, MapShape::of(*modern),
                   holds_globals, bpf_map__fd(modern), bpf_object__btf(object_.get()),
                   bpf_map__btf_key_type_id(modern), bpf_map__btf_value_type_id(modern)});
  }
  return all;
}

Map Scriptlet::map(const std::string& name) const {
  std::vector<std::string> names;
  for (Map& candidate : maps()) {
    if (candidate.name == name) return std::move(candidate);
    names.push_back(candidate.name);
  }
  throw Error("{} has no map `{}`", path_, name).note("{}", suggest(name, names));
}

void Scriptlet::pin(const std::filesystem::path& folder) const {
  const auto pin_as = [&](int fd, const std::string& name) {
    const std::string path = folder / std::filesystem::path(name).filename();
    const auto entry = FolderEntry::at(path);
    if (entry && bpf_obj_pin(fd, entry->path().c_str()) == 0) return;
    const char* hint = errno == EEXIST
                           ? "remove it first"
                           : "the folder must be in a bpf file system, such as /sys/fs/bpf";
    throw Error::system("cannot pin {}", path).note("{}", hint);
  };
  for (const Map& map : maps()) {
    if (!map.holds_globals) pin_as(map.fd, map.name);
  }
  for (const Program& program : programs_) pin_as(bpf_program__fd(program.handle), program.name);
}

bool Scriptlet::has_hooks() const {
  const auto elf = binary::ElfFile::view(bytes_of(original_));
  return NativeCode::in(original_) || std::ranges::any_of(elf->sections(), holds_ubpf_hooks);
}

std::string Scriptlet::describe(const Program& program) const {
  const auto line = SourceLine::of(program.code, 0, bpf_object__btf(object_.get()));
  return formatted("{}: `{}`", line ? line->place : path_, program.name);
}

}  // namespace perflet::scriptlet
