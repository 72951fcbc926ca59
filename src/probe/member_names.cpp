#include "probe/member_names.h"

#include <algorithm>

namespace perflet::probe {
namespace {

using binary::Type;

void add_names(const Type& type, std::vector<std::string>& names) {
  const Type record = type.definition ? type.definition().value_or(type) : type;
  if (record.kind != Type::Kind::record) return;

  for (const binary::Member& member : record.members()) {
    if (member.name.empty()) {
      add_names(member.type(), names);
    } else if (!member.name.starts_with("_vptr") && std::ranges::count(names, member.name) == 0) {
      names.push_back(member.name);
    }
  }
}

}  // namespace

std::vector<std::string> member_names(const Type& type) {
  std::vector<std::string> names;
  add_names(type, names);
  return names;
}

}  // namespace perflet::probe
