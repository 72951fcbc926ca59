#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "scriptlet/code.h"
#include "scriptlet/libbpf.h"

namespace perflet::scriptlet {

struct SourceLine {
  // The line that an instruction was compiled from, if the object was built with -g.
  static std::optional<SourceLine> of(const Code& code, u32 instruction, const btf* types);

  // `error`, after this place and above this text.
  Error quoted_in(const Error& error) const;

  std::string place;  // "file.c:12"
  std::string text;
};

}  // namespace perflet::scriptlet
