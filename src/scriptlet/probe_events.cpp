#include "scriptlet/probe_events.h"

#include <bpf/bpf.h>

#include <algorithm>
#include <memory>

#include "base/folder_entry.h"
#include "base/log.h"
#include "base/text.h"
#include "kernel/cpus.h"
#include "scriptlet/map_allocation.h"

namespace perflet::scriptlet {
namespace {

// Those that are running, and those that never returned. Memory is taken as they come.
constexpr u32 most_calls = 1 << 17;

// Where all of it must be taken at the start: 32 MB of the largest records.
constexpr u32 most_preallocated_calls = 1 << 12;

// By its descriptor, the file is the one that was read, whatever its path holds or leads to now.
std::string place_of(const probe::Site& site) {
  if (site.file == nullptr) return site.kernel_place;

  const auto offset_of = [&](u64 address) {
    const std::optional<u64> offset = site.file->file_offset(address);
    if (!offset) {
      throw Error("{} does not load the address {:#x} from the file", site.file->path(), address);
    }
    return *offset;
  };
  const std::string place =
      formatted("{}:{:#x}", path_of_descriptor(site.file->elf().fd()), offset_of(site.address));
  return site.semaphore == 0 ? place : formatted("{}({:#x})", place, offset_of(site.semaphore));
}

// The kernel sets aside memory for the calls of each function that can be running at once, and by
// default has room for about ten.
std::string type_of(const probe::Site& site, size_t site_count) {
  constexpr size_t most_each = 4096;
  constexpr size_t most_in_all = 1 << 17;
  return site.is_kernel_return
             ? formatted("r{}", std::clamp<size_t>(most_in_all / site_count, 16, most_each))
             : "p";
}

bool pairs_calls(const probe::Probe& probe) {
  return std::ranges::any_of(probe.sites, [](const probe::Site& site) {
    return std::ranges::any_of(site.actions, [](const probe::Action& action) {
      return action.role == probe::Action::Role::entry || action.follows_loops;
    });
  });
}

// A kernel that is locked down does not allow it.
bool may_write_to_programs() {
  Instructions code;
  code << op::store(BPF_DW, frame, -8, 0) << op::set(r1, 0) << op::set(r2, frame)
       << op::compute(BPF_ADD, r2, -8) << op::set(r3, 8)
       << op::call_kernel(BPF_FUNC_probe_write_user) << op::exit();
  return static_cast<bool>(Fd(bpf_prog_load(BPF_PROG_TYPE_KPROBE, nullptr, "Dual MIT/GPL",
                                            code.data(), code.size(), nullptr)));
}

probe::Probe without_what_is_refused(probe::Probe probe) {
  const auto raises = [](const probe::Site& site) {
    return site.actions[0].role == probe::Action::Role::raise;
  };
  if (std::ranges::none_of(probe.sites, raises) || may_write_to_programs()) return probe;

  log::warning(
      "this kernel cannot raise the semaphore of {} in a process that starts during the recording\n"
      "  {} has two writable segments in one page of the file\n"
      "  link it with -Wl,-z,separate-loadable-segments, or record it with -p once it runs",
      probe.spec.marker, probe.spec.executable);
  std::erase_if(probe.sites, raises);
  return probe;
}

}  // namespace

ProbeEvents::ProbeEvents(probe::Probe probe, const std::string& name,
                         kernel::ProbeDefinitions& definitions)
    : probe_(without_what_is_refused(std::move(probe))),
      record_(probe_),
      definitions_(definitions) {
  std::vector<std::string> refused;
  for (SiteGroup& group : group_sites(probe_.sites)) define(std::move(group), refused);

  constexpr std::string_view reason =
      "it keeps probes out of some functions, and out of the middle of instructions";
  if (events_.empty()) {
    throw Error("the kernel refuses a probe on {}", refused.front()).note("{}", reason);
  }
  if (!refused.empty()) {
    log::warning("{} skips {} that the kernel refuses to probe, such as {}", name,
                 count_of(refused.size(), "place"), refused.front());
  }
  tracepoint_ = record_.tracepoint(name, events_.front().type);

  // The thread then exits, so the anchors leave perflet's own process unarmed.
  opening_ = std::async(std::launch::async, [this] {
    std::vector<Anchor> anchors;
    for (const Event& event : events_) {
      anchors.emplace_back(event.type, tracepoint_.name());
      anchors.emplace_back(event.type, tracepoint_.name());
    }
    return anchors;
  });
}

void ProbeEvents::define(SiteGroup group, std::vector<std::string>& refused) {
  const std::string name = definitions_.new_event();
  size_t defined = 0;
  for (const probe::Site* site : group.sites) {
    const kernel::ProbeDefinitions::Kind kind = site->file != nullptr
                                                    ? kernel::ProbeDefinitions::Kind::uprobe
                                                    : kernel::ProbeDefinitions::Kind::kprobe;
    if (definitions_.add(kind, type_of(*site, probe_.sites.size()), name, place_of(*site))) {
      ++defined;
    } else if (kind == kernel::ProbeDefinitions::Kind::kprobe && errno != EPERM &&
               errno != EACCES && errno != ENOMEM) {
      refused.push_back(site->kernel_label);
    } else {
      throw Error::system("cannot define a probe in {}",
                          site->file != nullptr ? site->file->path() : "the kernel");
    }
  }
  if (defined > 0) events_.push_back({std::move(group), name, definitions_.id_of(name)});
}

void ProbeEvents::create_maps() {
  if (!probe_.is_in_kernel() && !can_allocate_in_programs()) {
    throw Error("cannot attach to {}: probes on programs need Linux 6.1 or later",
                tracepoint_.name())
        .unavailable();
  }

  counts_ = Fd(bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, "perflet_counts", sizeof(u32),
                              sizeof(ProbeCounts), 1, nullptr));
  if (!counts_) throw Error::system("cannot create a map for {}", tracepoint_.name());
  if (!pairs_calls(probe_)) return;

  const bool grows = can_allocate_in_programs();
  const bpf_map_create_opts options{.sz = sizeof options,
                                    .map_flags = grows ? u32{BPF_F_NO_PREALLOC} : 0};
  calls_ = Fd(bpf_map_create(BPF_MAP_TYPE_HASH, "perflet_calls", sizeof(CallKey),
                             call_value_size(record_), grows ? most_calls : most_preallocated_calls,
                             &options));
  if (!calls_) throw Error::system("cannot create a map for the calls of {}", tracepoint_.name());
}

Fd ProbeEvents::load_fetcher(const SiteGroup& group, const Linkage& linkage) const {
  const Instructions code =
      fetcher(group, record_, probe_.spec.for_every_task, {counts_.get(), calls_.get()}, linkage);

  // With no level set, libbpf asks for the log only after a failure.
  constexpr size_t log_size = 1 << 20;
  const auto log = std::make_unique_for_overwrite<char[]>(log_size);
  log[0] = '\0';
  bpf_prog_load_opts options{.sz = sizeof options,
                             .prog_flags = probe_.is_in_kernel() ? 0U : BPF_F_SLEEPABLE,
                             .log_size = log_size,
                             .log_buf = log.get()};
  Fd program(bpf_prog_load(BPF_PROG_TYPE_KPROBE, "perflet_fetch", "Dual MIT/GPL", code.data(),
                           code.size(), &options));
  if (program) return program;

  Error error = Error::system("the kernel rejected the code that reads the arguments of {}",
                              tracepoint_.name());
  log::verbose("{}", log.get());
  throw std::move(error).note("-v shows the verifier's log");
}

u64 ProbeEvents::attach(int gated, u64 cookie, const Linkage& linkage) {
  create_maps();
  std::vector<Fd> fetchers;
  fetchers.reserve(events_.size());
  for (const Event& event : events_) fetchers.push_back(load_fetcher(event.group, linkage));

  anchors_ = opening_.get();
  for (size_t next = 0; const Fd& program : fetchers) {
    for (const int descriptor : {program.get(), gated}) {
      if (!anchors_[next++].attach(descriptor, cookie)) {
        throw Error::system("cannot attach to {}", tracepoint_.name());
      }
    }
  }
  return anchors_.front().id();
}

std::vector<u32> ProbeEvents::types_to_arm() const {
  std::vector<u32> types;
  for (const Event& event : events_) {
    if (!probe_.is_in_kernel()) types.push_back(event.type);
  }
  return types;
}

ProbeCounts ProbeEvents::counts() const {
  using Words = std::array<u64, sizeof(ProbeCounts) / sizeof(u64)>;
  std::vector<Words> by_cpu(kernel::possible_cpus());
  const u32 index = 0;
  if (bpf_map_lookup_elem(counts_.get(), &index, by_cpu.data()) != 0) {
    throw Error::system("cannot read the counts of {}", tracepoint_.name());
  }

  Words total{};
  for (const Words& words : by_cpu) {
    std::ranges::transform(total, words, total.begin(), std::plus());
  }
  return std::bit_cast<ProbeCounts>(total);
}

u64 ProbeEvents::missed_by_kernel() const {
  u64 missed = 0;
  for (const Event& event : events_) {
    missed += probe_.is_in_kernel() ? definitions_.missed_by(event.name) : 0;
  }
  return missed;
}

void ProbeEvents::add_descriptors_to(std::vector<int>& all) {
  try {
    if (opening_.valid()) anchors_ = opening_.get();
  } catch (const Error& error) {
    log::verbose("{}", error.what());  // An earlier error is what ends the run.
  }
  for (const Anchor& anchor : anchors_) anchor.add_descriptors_to(all);
}

}  // namespace perflet::scriptlet
