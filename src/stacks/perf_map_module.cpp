#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <deque>
#include <memory>
#include <mutex>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/perf_map.h"
#include "stacks/elf_names.h"
#include "stacks/module_kinds.h"

namespace perflet::stacks {
namespace {

// File systems take their times from a clock that lags by a tick.
constexpr u64 clock_slack = 20'000'000;

constexpr u64 longest_wait = 600 * nanoseconds_per_second;

// A map is held in memory. This is 50 million functions.
constexpr u64 largest_map = u64{4} << 30;

struct MapText {
  std::string text;
  Lack lack;
};

u64 nanoseconds_of(statx_timestamp time) {
  return nanoseconds({time.tv_sec, time.tv_nsec});
}

// A process in a container writes to its own /tmp, under the id that it has there.
std::string path_through_process(s32 pid) {
  const std::string status = try_read_file(formatted("/proc/{}/status", pid)).value_or("");
  const auto ids = split(cut(cut(status, "\nNSpid:").second, "\n").first, "\t ");
  return ids.empty() ? "" : formatted("/proc/{}/root/tmp/perf-{}.map", pid, ids.back());
}

// When the process that has this id now started, by the wall clock.
std::optional<u64> start_of_process(s32 pid, const Provenance& provenance) {
  // Of the fields after the command's name.
  constexpr size_t start_field = 19;

  const std::string status = try_read_file(formatted("/proc/{}/stat", pid)).value_or("");
  const auto fields = split(std::string_view(status).substr(status.rfind(')') + 1), " ");
  if (!provenance.is_this_kernel() || fields.size() <= start_field) return std::nullopt;

  const u64 tick = nanoseconds_per_second / sysconf(_SC_CLK_TCK);
  return boot_time() + parse_integer<u64>(fields[start_field]).value_or(0) * tick;
}

bool is_recorded_process(std::optional<u64> start, const Provenance& provenance) {
  return start && (provenance.end() == 0 || *start <= provenance.end());
}

// Process ids are reused, and nothing removes a map.
std::string_view why_stale(const struct statx& status, const Origin& origin,
                           const Provenance& provenance, std::optional<u64> process_start) {
  const bool is_alive = is_recorded_process(process_start, provenance);

  // A process has nothing to list until it has mapped memory for code.
  const u64 written = nanoseconds_of(status.stx_mtime);
  const u64 earliest =
      std::max(is_alive ? *process_start : 0, provenance.wall_time_before(origin.mapped_at));
  if (written + clock_slack < earliest) return "was left by an earlier process with the same id";
  if (is_alive || !provenance.is_this_machine() || provenance.end() == 0) return "";

  // A runtime may be asked for its map only when the recording is over.
  const u64 made = (status.stx_mask & STATX_BTIME) != 0 ? nanoseconds_of(status.stx_btime) : 0;
  const bool is_later = std::min(made, written) > provenance.end() + longest_wait ||
                        (process_start && written + clock_slack >= *process_start);
  return is_later ? "was written by a later process with the same id" : "";
}

// From the offset `start` on.
MapText read_map(const Origin& origin, const FileSearch& search, u64 start) {
  const Provenance& provenance = search.provenance();
  const NameOptions& options = search.options();

  Fd file;
  if (!options.symfs.empty()) file = open_regular_file(options.symfs + origin.name);
  const bool is_copy = static_cast<bool>(file);
  const std::optional<u64> started = start_of_process(origin.pid, provenance);
  if (!file && is_recorded_process(started, provenance)) {
    file = open_regular_file(path_through_process(origin.pid));
  }
  if (!file) file = open_regular_file(origin.name);

  struct statx status{};
  if (!file ||
      statx(file.get(), "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0) {
    return {.lack = {errno == ENOENT ? "is not here" : "cannot be read",
                     "have the runtime write it: `node --perf-basic-prof`, `python -X perf`, "
                     "`java -XX:+DumpPerfMapAtExit`"}};
  }
  if (!search.trusts(status.stx_uid)) {
    return {.lack = {"belongs to another user", "use --force to read it anyway"}};
  }
  if (const auto why = is_copy ? "" : why_stale(status, origin, provenance, started);
      !why.empty()) {
    return {
        .lack = {std::string(why), "if it is the right one, put it in the tmp folder of --symfs"}};
  }
  if (status.stx_size > largest_map) {
    return {.lack = {formatted("exceeds the limit of {} GB", largest_map >> 30)}};
  }
  lseek(file.get(), static_cast<off_t>(start), SEEK_SET);
  return {read_to_end(file.get()).value_or(""), {"does not list some addresses"}};
}

class PerfMapModule final : public Module {
 public:
  PerfMapModule(Origin origin, const FileSearch& search)
      : origin_(std::move(origin)), search_(search) {}

  void prepare(Detail) const override { *map_; }

  Description describe(u64 offset, bool, Detail) const override {
    return description_of(map_->find(offset), offset, offset);
  }

  Lack lack() const override { return text_->lack; }

 private:
  Origin origin_;
  const FileSearch& search_;
  Lazy<MapText> text_{[this] { return read_map(origin_, search_, 0); }};
  Lazy<binary::PerfMap> map_{[this] { return binary::PerfMap(text_->text); }};
};

// For a recording that is still arriving, whose runtime is still adding to its map.
class GrowingMapModule final : public Module {
 public:
  GrowingMapModule(Origin origin, const FileSearch& search)
      : origin_(std::move(origin)), search_(search) {}

  void prepare(Detail) const override {}

  Description describe(u64 offset, bool, Detail) const override {
    const std::scoped_lock lock(mutex_);
    catch_up();
    return description_of(map_.find(offset), offset, offset);
  }

  Lack lack() const override {
    const std::scoped_lock lock(mutex_);
    return lack_;
  }

 private:
  // The last line may be half written.
  void catch_up() const {
    auto [text, lack] = read_map(origin_, search_, size_);
    if (size_ == 0) lack_ = std::move(lack);
    text.resize(text.rfind('\n') + 1);
    if (text.empty()) return;
    size_ += text.size();
    map_.add_lines(texts_.emplace_back(std::move(text)));
  }

  Origin origin_;
  const FileSearch& search_;
  mutable std::mutex mutex_;
  mutable std::deque<std::string> texts_;
  mutable u64 size_ = 0;
  mutable binary::PerfMap map_{""};
  mutable Lack lack_;
};

}  // namespace

std::unique_ptr<Module> perf_map_module(const Origin& origin, const FileSearch& search) {
  if (search.provenance().end() == 0) return std::make_unique<GrowingMapModule>(origin, search);
  return std::make_unique<PerfMapModule>(origin, search);
}

}  // namespace perflet::stacks
