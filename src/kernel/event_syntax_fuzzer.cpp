// Whatever follows -e is parsed and encoded, or refused with an Error. SYSFS_PATH can supply PMUs.
#include "base/error.h"
#include "kernel/event_encoding.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace perflet;
  static const std::vector<kernel::Pmu> pmus = kernel::Pmu::all();

  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    for (const auto& event : kernel::parse_events(text, [](auto& path) { return path == "a.c"; })) {
      if (event.kind == kernel::EventRequest::Kind::named) kernel::encode(event, pmus);
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
