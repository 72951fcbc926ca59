#include "views/bpf_text.h"

#include <bpf/btf.h>
#include <linux/bpf.h>

#include <algorithm>
#include <memory>

#include "base/cursor.h"
#include "base/format.h"

namespace perflet::views {
namespace {

using perfdata::Feature;
using Btf = std::unique_ptr<btf, decltype(&btf__free)>;

std::map<u32, Bytes> types_by_id(const perfdata::Header& header) {
  std::map<u32, Bytes> types;
  if (!header.features.contains(Feature::bpf_btf)) return types;

  Cursor in(header.features.at(Feature::bpf_btf), header.order);
  for (auto count = in.read<u32>(); count > 0; --count) {
    const auto id = in.read<u32>();
    types[id] = in.take(in.read<u32>());
  }
  return types;
}

// The kernel's bpf_prog_info, whose pointers have become offsets into the arrays that follow it.
class Program {
 public:
  explicit Program(Cursor& in) : order_(in.order()) {
    const auto info_size = in.read<u32>();
    const auto arrays_size = in.read<u32>();
    in.skip(sizeof(u64));
    const Bytes info = in.take(info_size);
    std::memcpy(&info_, info.data(), std::min(info.size(), sizeof info_));
    arrays_ = in.take(arrays_size);
  }

  u32 id() const { return native(info_.id); }

  std::string text(const std::map<u32, Bytes>& types) const {
    const u32 count = native(info_.nr_jited_ksyms);
    if (info_.nr_prog_tags != info_.nr_jited_ksyms ||
        info_.nr_jited_func_lens != info_.nr_jited_ksyms) {
      return "";
    }

    Btf names(nullptr, btf__free);
    if (const auto found = types.find(native(info_.btf_id)); found != types.end()) {
      names.reset(btf__new(found->second.data(), found->second.size()));
    }

    std::string text = formatted("# bpf_prog_info {}:", id());
    for (u32 i = 0; i < count; ++i) {
      if (count > 1) text += formatted("\n# \tsub_prog {}:", i);
      text += function_text(i, function_name(i, names.get()));
    }
    return text + "\n";
  }

 private:
  template <std::integral Integer>
  Integer native(Integer value) const {
    return in_order(value, order_);
  }

  Cursor element(u64 array, u64 index, u64 size) const {
    Cursor in(arrays_, order_);
    in.skip(native(array));
    in.skip(index * size);
    return in;
  }

  std::string_view function_name(u32 index, const btf* names) const {
    if (names == nullptr) {
      if (native(info_.nr_jited_ksyms) > 1) return "F";
      return {info_.name, strnlen(info_.name, sizeof info_.name)};
    }
    Cursor function = element(info_.func_info, index, native(info_.func_info_rec_size));
    function.skip(offsetof(bpf_func_info, type_id));
    const btf_type* type = btf__type_by_id(names, function.read<u32>());
    const char* name = type != nullptr ? btf__name_by_offset(names, type->name_off) : nullptr;
    return name != nullptr ? name : "";
  }

  std::string function_text(u32 index, std::string_view name) const {
    return formatted(" bpf_prog_{}{}{} addr {:#x} size {}",
                     hex_digits(element(info_.prog_tags, index, BPF_TAG_SIZE).take(BPF_TAG_SIZE)),
                     name.empty() ? "" : "_", name,
                     element(info_.jited_ksyms, index, sizeof(u64)).read<u64>(),
                     element(info_.jited_func_lens, index, sizeof(u32)).read<u32>());
  }

  bpf_prog_info info_{};
  Bytes arrays_;
  ByteOrder order_;
};

}  // namespace

std::string bpf_programs_text(const perfdata::Header& header) {
  const auto types = types_by_id(header);
  std::map<u32, std::string> lines;
  Cursor in(header.features.at(Feature::bpf_program_info), header.order);
  for (auto count = in.read<u32>(); count > 0; --count) {
    const Program program(in);
    lines[program.id()] = program.text(types);
  }

  std::string text;
  for (const auto& [id, line] : lines) text += line;
  return text;
}

std::string bpf_types_text(const perfdata::Header& header) {
  std::string text;
  for (const auto& [id, types] : types_by_id(header)) {
    text += formatted("# btf info of id {}\n", id);
  }
  return text;
}

}  // namespace perflet::views
