#include "kernel/kernel_code.h"

#include <bpf/bpf.h>

#include <array>
#include <fstream>

#include "base/fd.h"
#include "base/files.h"
#include "base/format.h"
#include "base/text.h"

namespace perflet::kernel {
namespace {

u64 hexadecimal(std::string_view text) {
  return parse_integer<u64>(trim(text), 16).value_or(0);
}

// `_text` is near the top. Reading all of kallsyms, to find `_etext`, would take 50 ms.
u64 text_start() {
  std::ifstream symbols("/proc/kallsyms");
  for (std::string line; std::getline(symbols, line);) {
    if (line.ends_with(" _text")) return hexadecimal(cut(line, " ").first);
  }
  return 0;
}

// 0 if the physical addresses are hidden.
u64 text_size() {
  const std::string memory = read_setting("/proc/iomem");
  for (const std::string_view line : lines(memory)) {
    const auto [range, owner] = cut(line, " : ");
    const auto [first, last] = cut(range, "-");
    if (owner == "Kernel code" && hexadecimal(last) != 0) {
      return hexadecimal(last) - hexadecimal(first) + 1;
    }
  }
  return 0;
}

void add_functions(const Fd& program, std::vector<CodeRange>& functions) {
  constexpr u32 most_functions = 256;  // The kernel's BPF_MAX_SUBPROGS.
  std::array<u64, most_functions> starts{};
  std::array<u32, most_functions> sizes{};

  bpf_prog_info info{.jited_ksyms = reinterpret_cast<u64>(starts.data()),
                     .jited_func_lens = reinterpret_cast<u64>(sizes.data())};
  info.nr_jited_ksyms = info.nr_jited_func_lens = most_functions;
  u32 info_size = sizeof info;
  if (bpf_obj_get_info_by_fd(program.get(), &info, &info_size) != 0) return;

  const std::string name =
      formatted("bpf_prog_{}{}{}", hex_digits(std::as_bytes(std::span(info.tag))),
                info.name[0] != '\0' ? "_" : "", info.name);
  for (u32 i = 0; i < most_functions && starts[i] != 0; ++i) {
    functions.push_back({name, starts[i], sizes[i]});
  }
}

}  // namespace

std::optional<CodeRange> kernel_text() {
  const u64 start = text_start();
  if (start == 0) return std::nullopt;

  u64 size = text_size();
  if (size == 0) {
    size = ~start;
    for (const CodeRange& module : loaded_modules()) size = std::min(size, module.start - start);
  }
  return CodeRange{"_text", start, size};
}

std::vector<CodeRange> loaded_modules() {
  const std::string table = read_setting("/proc/modules");
  std::vector<CodeRange> modules;
  for (const std::string_view line : lines(table)) {
    // "name size users dependants state address"
    const auto words = split(line, " ");
    if (words.size() < 6 || hexadecimal(words[5]) == 0) continue;
    modules.push_back(
        {std::string(words[0]), hexadecimal(words[5]), parse_integer<u64>(words[1]).value_or(0)});
  }
  return modules;
}

std::vector<CodeRange> bpf_functions() {
  std::vector<CodeRange> functions;
  for (u32 id = 0; bpf_prog_get_next_id(id, &id) == 0;) {
    if (const Fd program{bpf_prog_get_fd_by_id(id)}) add_functions(program, functions);
  }
  return functions;
}

}  // namespace perflet::kernel
