#include "report/options.h"

#include "base/error.h"
#include "base/text.h"

namespace perflet::report {
namespace {

using Kind = SortKey::Kind;

struct FixedKey {
  std::string_view name;
  Kind kind;
  std::string_view heading;
};

constexpr auto fixed_keys = std::to_array<FixedKey>({
    {"comm", Kind::comm, "Command"},
    {"pid", Kind::thread, "    Pid:Command"},
    {"tid", Kind::thread, "    Pid:Command"},
    {"tgid", Kind::process, "   Tgid:Command"},
    {"cpu", Kind::cpu, "CPU"},
    {"dso", Kind::dso, "Shared Object"},
    {"sym", Kind::symbol, "Symbol"},
    {"symbol", Kind::symbol, "Symbol"},
    {"srcline", Kind::source_line, "Source:Line"},
    {"srcfile", Kind::source_file, "Source File"},
    {"trace", Kind::trace, "Trace output"},
});

// `words` are in the order of the enumeration.
template <class Choice>
bool choose(std::string_view word, std::initializer_list<std::string_view> words, Choice& choice) {
  const auto* found = std::ranges::find(words, word);
  if (found != words.end()) choice = static_cast<Choice>(found - words.begin());
  return found != words.end();
}

}  // namespace

void GraphOptions::apply(std::string_view list) {
  bool has_threshold = false;
  for (const std::string_view word : split(list, ", ")) {
    if (choose(word, {"none", "graph", "fractal", "flat", "folded"}, style) ||
        choose(word, {"function", "address", "srcline"}, key) ||
        choose(word, {"percent", "period", "count"}, value)) {
      continue;
    }
    if (word == "caller" || word == "callee") {
      starts_at_callers = word == "caller";
    } else if (const auto percent = parse_percent(word); percent && !has_threshold) {
      least_percent = *percent;
      has_threshold = true;
    } else if (const auto limit = parse_integer<u32>(word)) {
      most_branches = *limit != 0 ? *limit : SIZE_MAX;
    } else {
      throw Error::usage("`{}` says nothing of a call graph", word)
          .note("the words are graph, fractal, flat, folded or none; caller or callee;")
          .note("function, address or srcline; and percent, period or count")
          .note("the numbers are the least percentage, and then the most branches");
    }
  }
}

SortKey SortKey::parse(std::string_view name) {
  const auto* fixed = std::ranges::find(fixed_keys, name, &FixedKey::name);
  if (fixed == fixed_keys.end()) return {Kind::field, std::string(name)};
  return {fixed->kind, std::string(fixed->heading)};
}

std::vector<std::string> fixed_key_names() {
  std::vector<std::string> names(fixed_keys.size());
  std::ranges::transform(fixed_keys, names.begin(), &FixedKey::name);
  return names;
}

bool sorts_by_source(const Options& options) {
  return std::ranges::any_of(options.keys, [](const SortKey& key) {
    return key.kind == Kind::source_line || key.kind == Kind::source_file;
  });
}

}  // namespace perflet::report
