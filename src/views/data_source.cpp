#include "views/data_source.h"

#include <linux/perf_event.h>

#include <bit>

#include "base/format.h"
#include "views/bit_names.h"

namespace perflet::views {
namespace {

std::string or_else(std::string_view text, std::string_view otherwise) {
  return std::string(text.empty() ? otherwise : text);
}

// Newer processors give the level as a number; older ones as bits.
std::string level(const perf_mem_data_src& source) {
  const std::string_view outcome =
      name_at({"", "hit", "miss", "hit"}, source.mem_lvl / PERF_MEM_LVL_HIT % 4);

  if (source.mem_lvl_num != 0 && source.mem_lvl_num != PERF_MEM_LVLNUM_NA) {
    const u64 number = source.mem_lvl_num;
    const auto name = name_at({"", "L1", "L2", "L3", "L4", "L2 MHB", "Memory-side Cache", "",
                               "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM"},
                              number);
    const auto hops =
        name_at({"", "core, same node ", "node, same socket ", "socket, same board ", "board "},
                source.mem_hops);
    return formatted("{}{}{} {}", source.mem_remote ? "Remote " : "", hops,
                     or_else(name, formatted("Unknown level {}", number)), outcome);
  }

  const std::string names = bit_names(
      source.mem_lvl,
      {"", "", "", "L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)",
       "Remote RAM (2 hops)", "Remote Cache (1 hop)", "Remote Cache (2 hops)", "I/O", "Uncached"},
      " or ");
  return names.empty() ? "N/A" : formatted("{} {}", names, outcome);
}

std::string snoop(const perf_mem_data_src& source) {
  const u64 bits = u64{source.mem_snoop} | u64{source.mem_snoopx} * (PERF_MEM_SNOOP_HITM << 1);
  return or_else(bit_names(bits, {"N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"}, " or "),
                 "N/A");
}

std::string translation(const perf_mem_data_src& source) {
  const u64 bits = source.mem_dtlb;
  return or_else(bit_names(bits, {"N/A", "", "", "L1", "L2", "Walker", "Fault"}, " or "), "N/A") +
         bit_names(bits, {"", " hit", " miss"}, "");
}

}  // namespace

std::string describe_data_source(u64 data_source) {
  const perf_mem_data_src source{.val = data_source};
  const auto first_of = [](u64 bits, Names names) {
    return or_else(name_at(names, std::countr_zero(bits)), "No");
  };
  const u64 blocks = (source.mem_blk & PERF_MEM_BLK_NA) != 0 ? 0 : source.mem_blk;

  return formatted("|OP {}|LVL {}|SNP {}|TLB {}|LCK {}|BLK  {}",
                   first_of(source.mem_op, {"N/A", "LOAD", "STORE", "PFETCH", "EXEC"}),
                   level(source), snoop(source), translation(source),
                   first_of(source.mem_lock, {"N/A", "Yes"}),
                   or_else(bit_names(blocks, {"", "Data", "Addr"}, " "), "N/A"));
}

}  // namespace perflet::views
