#include "scriptlet/source_line.h"

#include <filesystem>

#include "base/format.h"
#include "base/text.h"

namespace perflet::scriptlet {
namespace {

// clang records absolute paths, and people know their files by relative ones.
std::string as_typed(const std::filesystem::path& path) {
  const std::string relative =
      path.lexically_normal().lexically_proximate(std::filesystem::current_path());
  return relative.starts_with("..") ? path.string() : relative;
}

}  // namespace

std::optional<SourceLine> SourceLine::of(const Code& code, u32 instruction, const btf* types) {
  // Line 0 marks code that the optimiser has merged from several.
  const bpf_line_info* found = nullptr;
  for (const bpf_line_info& line : code.lines) {
    if (line.insn_off <= instruction && BPF_LINE_INFO_LINE_NUM(line.line_col) != 0) found = &line;
  }
  if (found == nullptr) return std::nullopt;

  const char* file = btf__str_by_offset(types, found->file_name_off);
  const char* text = btf__str_by_offset(types, found->line_off);
  if (file == nullptr || text == nullptr) return std::nullopt;
  return SourceLine{formatted("{}:{}", as_typed(file), BPF_LINE_INFO_LINE_NUM(found->line_col)),
                    std::string(trim(text))};
}

Error SourceLine::quoted_in(const Error& error) const {
  return error.within(place).note("{}", text.empty() ? "" : "| " + text);
}

}  // namespace perflet::scriptlet
