#include "scriptlet/ir_module.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace perflet::scriptlet {
namespace {

// `text` follows an "@".
std::string_view name_at(std::string_view text) {
  if (text.starts_with('"')) return text.substr(0, text.find('"', 1) + 1);
  const auto* end = std::ranges::find_if(text, [](u8 letter) {
    return std::isalnum(letter) == 0 &&
           !std::string_view("_.$-").contains(static_cast<char>(letter));
  });
  return {text.begin(), end};
}

// The assembler's name for the list of what has the attribute `used`, which SEC gives.
bool is_list_of_used(std::string_view name) {
  return name == "llvm.used" || name == "llvm.compiler.used";
}

}  // namespace

std::string_view IrModule::Definition::section() const {
  const size_t at = head.rfind(" section \"");
  return at == head.npos ? "" : cut(cut(head.substr(at), "\"").second, "\"").first;
}

// A quote within a string is written as \22.
IrModule::Names IrModule::Definition::references() const {
  Names names;
  for (size_t at = 0; (at = text.find_first_of("@\"", at)) != text.npos; ++at) {
    if (text[at] == '@') {
      names.insert(name_at(text.substr(at + 1)));
    } else {
      at = std::min(text.find('"', at + 1), text.size() - 1);
    }
  }
  names.erase(name);
  return names;
}

IrModule::IrModule(std::string_view text) : text_(text) {
  for (const std::string_view line : lines(text)) {
    const bool is_variable =
        line.starts_with('@') && !cut(line, " = ").second.starts_with("extern");
    if (!is_variable && !line.starts_with("define ")) continue;

    const std::string_view rest = text.substr(line.data() - text.data());
    const size_t size = is_variable ? line.size() : rest.find("\n}") + 2;
    by_name_[name_at(cut(line, "@").second)] = definitions_.size();
    definitions_.push_back({name_at(cut(line, "@").second), rest.substr(0, size), line});
  }
}

IrModule::Names IrModule::reachable_from(Names roots) const {
  for (std::vector pending(std::from_range, roots); !pending.empty();) {
    const auto found = by_name_.find(pending.back());
    pending.pop_back();
    if (found == by_name_.end()) continue;
    for (const std::string_view used : definitions_[found->second].references()) {
      if (roots.insert(used).second) pending.push_back(used);
    }
  }
  return roots;
}

std::string IrModule::with_only(const Names& kept, const Names& exposed) const {
  constexpr std::string_view static_linkage = " internal";

  std::string result;
  size_t copied = 0;
  for (const Definition& definition : definitions_) {
    const size_t place = definition.text.begin() - text_.begin();
    result += text_.substr(copied, place - copied);
    copied = place + definition.text.size();
    if (!kept.contains(definition.name) || is_list_of_used(definition.name)) continue;

    const size_t start = result.size();
    result += definition.text;
    const size_t linkage = start + (definition.is_function() ? definition.head.find(' ')
                                                             : definition.head.find(" = ") + 2);
    if (exposed.contains(definition.name) &&
        result.compare(linkage, static_linkage.size(), static_linkage) == 0) {
      result.erase(linkage, static_linkage.size());
    }
  }
  return result.append(text_.substr(copied));
}

}  // namespace perflet::scriptlet
