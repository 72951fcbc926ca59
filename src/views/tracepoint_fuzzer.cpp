// Takes a line as a subsystem, what follows up to a NUL as a tracepoint's format, and the rest as
// its data.
#include "base/fuzzing.h"
#include "base/text.h"
#include "perfdata/tracepoint_format.h"
#include "views/tracepoint_printer.h"

// The library leaks parts of each format that it gives up on.
extern "C" const char* __lsan_default_suppressions() {  // NOLINT: the sanitizer's name
  return "leak:libtraceevent";
}

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) try {
  using namespace perflet;
  using namespace perflet::views;

  static const TracepointPrinters keeps_plugins_loaded({}, ByteOrder::native);

  // Plugins choose their events by system and name.
  const auto [text, raw] = cut(text_of({data, size}), {"\0", 1});
  const auto [system, format] = cut(text, "\n");
  const u32 id = perfdata::TracepointFormat::parse(format).id;

  const CodeNamer namer = [](u64 address) {
    return address % 2 == 0 ? std::optional<CodeName>({"function", 1}) : std::nullopt;
  };
  TracepointPrinters printers({.systems = {{std::string(system), {std::string(format)}}},
                               .printk_formats = "0x1 : \"%s %d\\n\"\n"},
                              ByteOrder::native, namer);
  const TracepointPrinter* printer = printers.find(id);
  if (printer == nullptr) return 0;

  TextBuffer out;
  for (const Bytes bytes : {bytes_of(raw), Bytes(data, size), Bytes()}) {
    printer->print(bytes, out);
    printer->print_json(bytes, out);
  }
  return 0;
} catch (const perflet::Error&) {
  return 0;
}
