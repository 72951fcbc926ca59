// Takes each line as all that users type: what follows -e, the name of a section, a probe, a
// pattern of functions, and a filter. SYSFS_PATH can supply PMUs.
#include "base/fuzzing.h"
#include "base/text.h"
#include "binary/function_name.h"
#include "kernel/event_encoding.h"
#include "probe/filter.h"
#include "scriptlet/section_name.h"

namespace perflet {
namespace {

void as_events(std::string_view text) {
  static const std::vector<kernel::Pmu> pmus = kernel::Pmu::all();
  for (const auto& event : kernel::parse_events(text, [](auto& path) { return path == "a.c"; })) {
    if (event.kind == kernel::EventRequest::Kind::named) kernel::encode(event, pmus);
  }
}

void as_section(std::string_view text) {
  scriptlet::SectionName::parse(text);
}

void as_probe(std::string_view text) {
  probe::Spec::parse(text).event_name();
}

void as_pattern(std::string_view text) {
  const binary::FunctionPattern pattern(text);
  pattern.identifier();
  for (const std::string_view name : {text, {"net::Server<int>::handle(Request const&) const"}}) {
    pattern.match(binary::FunctionName::parse(name));
  }
}

void as_filter(std::string_view filter) {
  using enum probe::Field::Kind;
  static const std::vector<probe::Field> fields{{"fd", signed_integer, 4},
                                                {"len", unsigned_integer},
                                                {"path", text},
                                                {"ratio", real, 4},
                                                {"weight", real}};
  probe::names_used_as_text(filter);
  probe::filter_source(filter, fields, [](const std::string& name) {
    return name == "State::Closed" ? std::optional<s64>(-3) : std::nullopt;
  });
}

}  // namespace
}  // namespace perflet

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  using namespace perflet;
  for (const std::string_view line : lines(text_of({data, size}))) {
    for (const auto parse : {as_events, as_section, as_probe, as_pattern, as_filter}) {
      fuzzing::tolerate([&] { parse(line); });
    }
  }
  return 0;
}
