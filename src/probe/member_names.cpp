#include "probe/member_names.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "binary/part_count.h"

namespace perflet::probe {
namespace {

using binary::Type;

void add_names(const Type& type, std::vector<std::string>& names, binary::PartCount& parts) {
  const Type record = type.definition ? type.definition().value_or(type) : type;
  if (record.kind != Type::Kind::record) return;

  parts.add();
  for (const binary::Member& member : record.members()) {
    if (member.name.empty()) {
      add_names(member.type(), names, parts);
    } else if (!member.name.starts_with("_vptr") && !std::ranges::contains(names, member.name)) {
      names.push_back(member.name);
    }
  }
}

}  // namespace

std::vector<std::string> member_names(const Type& type) {
  std::vector<std::string> names;
  binary::PartCount parts;
  add_names(type, names, parts);
  return names;
}

std::string listed(std::span<const std::string> names) {
  constexpr size_t most_listed = 40;
  return formatted("{}{}", joined(names.first(std::min(names.size(), most_listed)), ", "),
                   names.size() > most_listed ? ", ..." : "");
}

std::string with_suggestion(std::string_view name, std::span<const std::string> names) {
  const std::string suggestion = suggest(name, names);
  return formatted("`{}`{}{}", name, suggestion.empty() ? "" : "; ", suggestion);
}

}  // namespace perflet::probe
