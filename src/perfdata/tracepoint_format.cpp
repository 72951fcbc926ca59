#include "perfdata/tracepoint_format.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "perfdata/features.h"

namespace perflet::perfdata {
namespace {

bool take_keyword(std::string_view& text, std::string_view keyword) {
  if (!remove_prefix(text, keyword)) return false;
  text = trim(text);
  return true;
}

u32 number_in(std::string_view text) {
  const auto number = parse_integer<u32>(trim(text));
  if (!number) throw Error("`{}` in a tracepoint's format is not a number", text);
  return *number;
}

// Such as "const char * name", "char name[16]" or "__data_loc char[] name".
TracepointField parse_declaration(std::string_view text) {
  TracepointField field{.declaration = std::string(text)};
  if (take_keyword(text, "__data_loc ")) field.storage = TracepointField::Storage::data_loc;
  if (take_keyword(text, "__rel_loc ")) field.storage = TracepointField::Storage::rel_loc;
  field.is_array = field.storage != TracepointField::Storage::in_place || text.contains('[');

  if (text.ends_with(']')) text = trim(cut(text, "[").first);
  const size_t name_start = text.find_last_of(" *]") + 1;
  field.name = text.substr(name_start);
  field.type = trim(cut(text.substr(0, name_start), "[").first);
  field.is_string = field.is_array && (field.type == "char" || field.type == "const char");
  return field;
}

// What follows "field:", such as "int pid; offset:4; size:4; signed:1;".
TracepointField parse_field(std::string_view line) {
  const auto [declaration, properties] = cut(line, ";");
  TracepointField field = parse_declaration(trim(declaration));
  for (const std::string_view property : split(properties, "; \t")) {
    const auto [key, value] = cut(property, ":");
    if (key == "offset") field.offset = number_in(value);
    if (key == "size") field.size = number_in(value);
    if (key == "signed") field.is_signed = value == "1";
  }
  return field;
}

}  // namespace

TracepointFormat TracepointFormat::parse(std::string_view text) {
  const auto [description, print_format] = cut(text, "\nprint fmt:");
  TracepointFormat format{.print_format = std::string(trim(print_format))};
  for (std::string_view line : lines(description)) {
    line = trim(line);
    if (take_keyword(line, "field:")) {
      format.fields.push_back(parse_field(line));
    } else if (take_keyword(line, "name:")) {
      format.name = line;
    } else if (take_keyword(line, "ID:")) {
      format.id = number_in(line);
    }
  }
  if (format.name.empty()) throw Error("a tracepoint's format has no name");
  return format;
}

const TracepointField* TracepointFormat::field(std::string_view field_name) const {
  const auto found = std::ranges::find(fields, field_name, &TracepointField::name);
  return found != fields.end() ? &*found : nullptr;
}

std::map<u64, DescribedTracepoint> tracepoints_in(const TracingData& data) {
  std::map<u64, DescribedTracepoint> all;
  const auto add = [&](const std::string& system, std::span<const std::string> texts) {
    for (const std::string& text : texts) {
      TracepointFormat format = TracepointFormat::parse(text);
      const u64 id = format.id;
      all[id] = {system, std::move(format)};
    }
  };
  for (const auto& [system, texts] : data.systems) add(system, texts);
  add("ftrace", data.ftrace_formats);
  return all;
}

}  // namespace perflet::perfdata
