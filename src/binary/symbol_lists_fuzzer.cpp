// Reads arbitrary bytes as a kallsyms and as a perf map.
#include "binary/kallsyms.h"
#include "binary/perf_map.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace perflet::binary;

  const std::string_view text(data, size);
  const NameCache names(true);
  const PerfMap map(text);
  const SymbolTable image = kallsyms_table(text, "");
  const SymbolTable module = kallsyms_table(text, "m");
  for (std::string_view rest = text; const auto line = KallsymsLine::take(rest);) {
    image.find(line->address + 1, names);
    module.find(line->address, names);
    map.find(line->address);
  }
  return 0;
}
