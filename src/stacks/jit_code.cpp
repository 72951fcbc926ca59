#include "stacks/jit_code.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"

namespace perflet::stacks {
namespace {

namespace fs = std::filesystem;
using perfdata::RecordType;

// A runtime may note the time of its first function before it has made its dump.
constexpr u64 longest_set_up = 100'000'000;

constexpr const char* let_it_exit = "let the runtime exit by itself, so that it writes all of it";

// A runtime maps "jit-PID.dump" just so that recordings have its path.
bool is_dump(std::string_view path) {
  std::string_view name = file_name_in(path);
  return path.starts_with('/') && remove_prefix(name, "jit-") && remove_suffix(name, ".dump") &&
         parse_integer<u32>(cut(name, "-").first);
}

struct Found {
  Fd file;

  // Whether it is known to be the one that was mapped, or the user has put it there as that.
  bool is_recorded = false;
};

Found find_dump(const perfdata::Mmap2& mapping, const std::string& symfs,
                const fs::path& recording) {
  const std::string path(mapping.map.path);
  if (Fd file = symfs.empty() ? Fd() : open_regular_file(symfs + path)) {
    return {std::move(file), true};
  }

  const RecordedFile recorded{path, mapping.inode, mapping.inode_generation};
  Fd other;
  for (const std::string& place : {path, formatted("/proc/{}/root{}", mapping.map.pid, path)}) {
    Fd file = open_regular_file(place);
    if (mismatch(recorded, file).empty()) return {std::move(file), true};
    if (!other) other = std::move(file);
  }
  if (other) return {std::move(other), false};
  return {open_regular_file(recording.parent_path() / fs::path(path).filename()), true};
}

}  // namespace

JitCode::CycleClock JitCode::CycleClock::decode(const perfdata::Record& record) {
  Cursor in = record.body();
  CycleClock clock{.shift = in.read<u64>() % 64, .factor = in.read<u64>(), .zero = in.read<u64>()};
  if (in.remaining() < 3 * sizeof(u64)) return clock;

  const auto base = in.read<u64>();
  const auto mask = in.read<u64>();
  in.skip(1);
  if (const bool wraps = in.read<u8>() != 0; wraps) {
    std::tie(clock.base, clock.mask) = std::tie(base, mask);
  }
  return clock;
}

u64 JitCode::CycleClock::time_of(u64 cycles) const {
  const unsigned __int128 unwrapped = base + ((cycles - base) & mask);
  return zero + static_cast<u64>(unwrapped * factor >> shift);
}

void JitCode::apply(const perfdata::Entry& entry) {
  const perfdata::Record& record = entry.record;
  if (is_from_kernel(record.type())) advance_to(entry.time);

  if (record.type() == RecordType::time_conv) cycles_ = CycleClock::decode(record);
  if (record.type() != RecordType::mmap && record.type() != RecordType::mmap2) return;

  const auto mapping = perfdata::Mmap2::decode_either(record);
  const perfdata::Mmap& map = mapping.map;
  if (is_dump(map.path) && seen_.emplace(map.pid, map.path).second) open(mapping, entry.time);
}

std::optional<Lack> JitCode::lack_of(s32 pid) const {
  if (const auto found = lacks_.find(pid); found != lacks_.end()) return found->second;

  const auto dump = std::ranges::find(dumps_, pid, [](const Dump& it) { return it.origin->pid; });
  if (dump == dumps_.end()) return std::nullopt;
  return Lack{formatted("runs code that {} does not list", dump->origin->name)};
}

void JitCode::open(const perfdata::Mmap2& mapping, u64 time) {
  const perfdata::Mmap& map = mapping.map;
  const auto give_up = [&](const Lack& lack) {
    lacks_[map.pid] = {formatted("has its names in {}, but that {}", map.path, lack.cause),
                       lack.remedy};
  };

  const auto [file, is_recorded] = find_dump(mapping, symfs_, reader_.container().name);
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) {
    return give_up(
        {errno == ENOENT ? "is not here" : "cannot be read", "put it beside the recording"});
  }
  auto bytes = Mapping::create(file.get(), status.st_size, PROT_READ);
  if (!bytes) {
    return give_up({"is empty", let_it_exit});
  }

  try {
    binary::JitDump content(bytes->bytes());
    dumps_.push_back({std::move(*bytes), std::move(content)});
  } catch (const Error& error) {
    return give_up({formatted("cannot be read: {}", error.what())});
  }
  Dump& dump = dumps_.back();
  dump.origin = &machine_.add_origin({.kind = Origin::Kind::jit_dump,
                                      .name = std::string(map.path),
                                      .pid = map.pid,
                                      .dump = &dump.content});
  if (!dump.content.is_whole()) give_up({"is cut short", let_it_exit});
  if (const auto lack = schedule(dump, is_recorded, time)) give_up(*lack);
}

std::optional<Lack> JitCode::schedule(const Dump& dump, bool is_recorded_file, u64 mapped_at) {
  std::vector placements(dump.content.placements().begin(), dump.content.placements().end());
  if (placements.empty()) return std::nullopt;

  const bool converts = dump.content.counts_cycles() && cycles_ && cycles_->factor != 0;
  for (Placement& placement : std::span(placements).first(converts ? placements.size() : 0)) {
    placement.time = cycles_->time_of(placement.time);
  }
  std::ranges::stable_sort(placements, {}, &Placement::time);

  const bool is_exact = dump.content.counts_cycles()
                            ? converts && !reader_.header().events[0].attribute.use_clockid
                            : shares_clock();
  const u64 first = placements[0].time;
  if (!is_recorded_file && (!is_exact || first + longest_set_up < mapped_at)) {
    return Lack{"is now of another run",
                "if it is the right one, put it in its folder under --symfs"};
  }

  // On another clock, the first function is taken to have come with the dump. Each address has its
  // first function from the start, so that only its reuse depends on that guess.
  if (!is_exact) {
    for (const Placement& placement : std::views::reverse(placements)) place(dump, placement);
    for (Placement& placement : placements) {
      placement.time += mapped_at != 0 ? mapped_at - first : 0;
    }
    if (reuses_addresses(dump)) {
      log::add_closing_note(
          formatted("{} is on another clock than the recording, so code that shares an address "
                    "may be mistaken near the moment that it changes\n  record with -k monotonic",
                    dump.origin->name));
    }
  }

  const auto earlier_count = static_cast<s64>(pending_.size());
  for (const Placement& placement : placements) pending_.push_back({placement, &dump});
  std::ranges::inplace_merge(pending_, pending_.begin() + earlier_count, {},
                             [](const Pending& it) { return it.placement.time; });
  next_time_ = pending_.front().placement.time;
  return std::nullopt;
}

bool JitCode::shares_clock() const {
  const std::vector<perfdata::Event>& events = reader_.header().events;
  return !events.empty() && events[0].attribute.use_clockid &&
         events[0].attribute.clockid == CLOCK_MONOTONIC;
}

bool JitCode::reuses_addresses(const Dump& dump) {
  return !std::ranges::all_of(dump.content.placements(), [&](const Placement& placement) {
    const Region region = region_of(dump, placement);
    return region.start == region.end ||
           machine_.thread(dump.origin->pid, dump.origin->pid).memory->has(region);
  });
}

void JitCode::place_up_to(u64 time) {
  for (; !pending_.empty() && pending_.front().placement.time <= time; pending_.pop_front()) {
    place(*pending_.front().dump, pending_.front().placement);
  }
  next_time_ = pending_.empty() ? ~u64{0} : pending_.front().placement.time;
}

Region JitCode::region_of(const Dump& dump, const Placement& placement) {
  const binary::JitDump::Function& function = dump.content.functions()[placement.function];
  return {placement.address, placement.address + function.code.size(),
          dump.content.offset_of(function), dump.origin};
}

void JitCode::place(const Dump& dump, const Placement& placement) {
  const s32 pid = dump.origin->pid;
  machine_.thread(pid, pid).memory->map_generated(region_of(dump, placement));
}

}  // namespace perflet::stacks
