// Reads arbitrary bytes as a kallsyms and as a perf map, and each line as a symbol.
#include "base/fuzzing.h"
#include "base/text.h"
#include "binary/function_name.h"
#include "binary/kallsyms.h"
#include "binary/perf_map.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  using namespace perflet;
  using namespace perflet::binary;

  const std::string_view text = text_of({data, size});
  const NameCache names(true);
  const PerfMap map(text);
  const auto image = KallsymsTable::of_ordered_image(text);
  const KallsymsTable module(text, "m");
  for (std::string_view rest = text; const auto line = KallsymsLine::take(rest);) {
    image.find(line->address + 1, names);
    module.find(line->address, names);
    map.find(line->address);
  }

  for (const std::string_view symbol : lines(text)) {
    names.spell(symbol);
    components_of(FunctionName::of_symbol(symbol).qualified);
  }
  return 0;
}
