#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "scriptlet/libbpf.h"

namespace perflet::hooks {

// Where each section of code starts, in instructions, once they are put end to end.
using SectionStarts = std::map<std::string_view, u32>;

// The lines that `extension`, the content of .BTF.ext, gives for those sections, in the order of
// their instructions. libbpf shows them only for programs that it loads.
std::vector<bpf_line_info> read_lines(Bytes extension, const btf& types,
                                      const SectionStarts& starts);

}  // namespace perflet::hooks
