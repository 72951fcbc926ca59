#include "probe/filter.h"

#include <algorithm>
#include <bit>

#include "base/embedded_file.h"
#include "base/error.h"
#include "probe/filter_translation.h"

namespace perflet::probe {

std::span<const EmbeddedFile> filter_preludes();

namespace {

// The directive makes clang's messages speak of the option.
constexpr std::string_view program_template = R"(
SEC("filter=filter")
int filter(void* hit) {{
  long any_unread = 0;
  const bool holds = (
#line 1 "--filter"
{}
  );
  return holds && !any_unread;
}}
)";

std::string source_of(const Field& field) {
  if (field.kind == Field::Kind::text) return formatted("perflet_str({})", field.name);

  const char sign = field.kind == Field::Kind::signed_integer ? 's' : 'u';
  const u32 width = 8 * std::bit_ceil(std::min<u32>(field.size, sizeof(u64)));
  return formatted("({}{})perflet_arg({})", sign, width, field.name);
}

// Only a field that the evaluation comes to is noted as unread.
std::string define_field(const Field& field) {
  return formatted("#define ${0} (note_unread(&any_unread, perflet_unread({0})), {1})\n",
                   field.name, source_of(field));
}

std::string define_glob(size_t index, const GlobAutomaton& glob) {
  return formatted("static const struct glob glob_{} = {{{{{:n:#x}}}, {:#x}, {:#x}}};\n", index,
                   glob.entered_by, glob.staying, glob.accepting);
}

Error in_filter(const Error& error, std::string_view filter) {
  return error.within(formatted("--filter `{}`", filter));
}

}  // namespace

std::vector<std::string> names_used(std::string_view filter) try {
  std::vector<std::string> names;
  for (const FilterToken& token : tokenize_filter(filter)) {
    if (token.kind == FilterToken::Kind::name) names.push_back(token.value);
  }
  return names;
} catch (const Error& error) {
  throw in_filter(error, filter);
}

std::vector<std::string> names_used_as_text(std::string_view filter) try {
  const std::vector<FilterToken> tokens = tokenize_filter(filter);
  std::vector<std::string> names;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind != FilterToken::Kind::name) continue;
    const bool follows_text =
        i >= 2 && tokens[i - 2].is_text() && tokens[i - 1].is_any_of({"==", "!="});
    const bool is_text = follows_text || treats_as_text(std::span(tokens).subspan(i + 1));
    if (is_text && !std::ranges::contains(names, tokens[i].value)) {
      names.push_back(tokens[i].value);
    }
  }
  return names;
} catch (const Error& error) {
  throw in_filter(error, filter);
}

std::string filter_source(std::string_view filter, std::span<const Field> fields,
                          const FindEnumerator& find_enumerator) try {
  const auto [expression, globs] =
      translate_filter(tokenize_filter(filter), fields, find_enumerator);

  std::string source(filter_preludes().front().content);
  for (const Field& field : fields) source += define_field(field);
  for (size_t i = 0; i < globs.size(); ++i) source += define_glob(i, globs[i]);
  return source + formatted(program_template, expression);
} catch (const Error& error) {
  throw in_filter(error, filter);
}

}  // namespace perflet::probe
