#include <bit>

#include "cli/record.h"
#include "kernel/ring.h"

namespace perflet::cli {
namespace {

// Such as "512K". Nothing if it has no unit.
std::optional<u64> parse_size(std::string_view text) {
  constexpr std::string_view units = "BKMG";
  const size_t unit =
      text.empty() ? units.npos : units.find(static_cast<char>(std::toupper(text.back())));
  if (unit == units.npos) return std::nullopt;
  return u64{positive_number<u32>(text.substr(0, text.size() - 1))} << (10 * unit);
}

// Such as "30s", in nanoseconds. As in perf, a small `m` is minutes.
std::optional<u64> parse_interval(std::string_view text) {
  constexpr u64 second = 1'000'000'000;
  constexpr u64 longest = 1'000'000'000;
  for (const auto& [unit, seconds] :
       {std::pair("s", 1), std::pair("m", 60), std::pair("h", 3600), std::pair("d", 86400)}) {
    if (remove_suffix(text, unit)) {
      return std::min(u64{positive_number<u32>(text)} * seconds, longest) * second;
    }
  }
  return std::nullopt;
}

size_t parse_ring_pages(std::string_view text) {
  const size_t page = kernel::page_size();
  const std::optional<u64> size = parse_size(text);
  return std::bit_ceil(size ? round_up(*size, page) / page : positive_number<u32>(text));
}

u64 parse_largest_size(std::string_view text) {
  if (const std::optional<u64> size = parse_size(text)) return *size;
  throw Error::usage("`{}` is not a size with B, K, M or G after it", text);
}

void set_switching(std::string_view text, record::Switching& switching) {
  switching.is_wanted = true;
  if (text.empty() || text == "signal") {
    switching.on_signal = true;
  } else if (const auto interval = parse_interval(text)) {
    switching.interval_ns = interval;
  } else if (const auto size = parse_size(text)) {
    switching.size = size;
  } else {
    throw Error::usage("`{}` is not `signal`, a size such as 100M or a time such as 30s", text);
  }
}

// "-1", "500", or spans such as "10-20,30-40".
std::optional<std::vector<u64>> parse_delays(std::string_view text) {
  if (text == "0") return std::nullopt;
  std::vector<u64> toggles;
  if (text == "-1") return toggles;

  for (const std::string_view item : items_of(text)) {
    const auto [start, end] = cut(item, "-");
    const bool is_span = item.contains('-') || text.contains(',');
    for (const std::string_view part : is_span ? std::vector{start, end} : std::vector{start}) {
      const auto time = parse_integer<u32>(part);
      if (!time || (!toggles.empty() && *time < toggles.back())) {
        throw Error::usage("`{}` is not milliseconds, -1, or rising spans such as 10-20,30-40",
                           text);
      }
      toggles.push_back(*time);
    }
  }
  return toggles;
}

}  // namespace

void add_output_options(RecordSettings& s, std::vector<Option>& options) {
  add(options, "Starting and stopping",
      {
          {'D', "delay", "MS", "Start the events that much later, or with -1 only on --control",
           [&](Text text) { s.delays = parse_delays(text); }},
          {0, "control", "CHANNEL", "Take commands from fifo:PATH[,ACK] or fd:N[,ACK]",
           assign(s.control)},
          {0, "max-size", "SIZE", "Stop once that much is written, as in 100M",
           [&](Text text) { s.largest_size = parse_largest_size(text); }},
      });
  add(options, "Output",
      {
          {'o', "output", "FILE", "Write the recording here (default: perf.data)",
           [&](Text text) {
             s.output = text;
             s.names_output = true;
           }},
          compression_option(s.compression_level),
          {'m', "mmap-pages", "SIZE", "Give each CPU a ring buffer of this many pages, or as in 4M",
           [&](Text text) { s.ring_pages = parse_ring_pages(text); }},
          {0, "overwrite", "", "Keep only the last -m bytes of each CPU (default: 4M), in memory",
           set(s.overwrites)},
          {0, "switch-output", "[=WHEN]",
           "Start the next file on SIGUSR2, or each 100M, 30s and so on",
           [&](Text text) { set_switching(text, s.switching); }},
          {0, "switch-max-files", "N", "Keep only the last N files of --switch-output",
           [&](Text text) { s.switching.most_files = positive_number<u32>(text); }},
          {'N', "no-buildid-cache", "", "Keep no copies of binaries in ~/.debug",
           [&](Text) { s.caches_binaries = false; }},
          {'B', "no-buildid", "", "Store no build ids, and keep no binaries",
           [&](Text) { s.stores_build_ids = s.caches_binaries = false; }},
          {0, "kcore", "", "Make the recording a folder, with a copy of the kernel's code",
           set(s.copies_kernel)},
      });
}

}  // namespace perflet::cli
