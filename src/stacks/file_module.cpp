#include <memory>

#include "binary/calls.h"
#include "stacks/elf_names.h"
#include "stacks/module_kinds.h"
#include "stacks/overwrite_watch.h"
#include "stacks/recorded_code.h"

namespace perflet::stacks {
namespace {

class FileModule final : public Module {
 public:
  FileModule(Origin origin, const FileSearch& search)
      : origin_(std::move(origin)), search_(search) {}

  void prepare(Detail detail) const override {
    if (state_->names) state_->names->prepare(detail);
  }

  Description describe(u64 offset, bool is_return_address, Detail detail) const override {
    const std::optional<u64> address = link_address(offset);
    if (!address || (state_->watch && state_->watch->is_overwritten())) return {.frames = {{}}};

    // A call that never returns can be the last instruction of its function. After a mere label,
    // the code goes on.
    const ElfNames& names = *state_->names;
    auto symbol = names.symbol_at(*address);
    u64 inside = *address;
    if (is_return_address && symbol && symbol->start != *address) {
      --inside;
    } else if (is_return_address && code() != nullptr && binary::follows_a_call(*code(), offset)) {
      const auto caller = names.symbol_at(--inside);
      if (caller && (caller->has_size || !symbol)) symbol = caller;
    }

    Description description = description_of(symbol, *address, offset);
    names.add_source(description, inside, detail);
    return description;
  }

  Lack lack() const override { return state_->names ? state_->names->lack() : state_->lack; }

  const binary::ElfFile* code() const override {
    return state_->has_code ? &state_->names->file().elf : nullptr;
  }

  std::optional<u64> link_address(u64 offset) const override {
    for (const GElf_Phdr& segment : state_->segments) {
      // A return address can be just past the end of the code.
      const u64 size = segment.p_filesz + ((segment.p_flags & PF_X) != 0 ? 1 : 0);
      if (offset - segment.p_offset < size) return offset - segment.p_offset + segment.p_vaddr;
    }
    return std::nullopt;
  }

  Bytes debug_section(std::string_view name) const override {
    return state_->names ? state_->names->debug_section(name) : Bytes();
  }

 private:
  struct State {
    std::unique_ptr<ElfNames> names;
    std::vector<GElf_Phdr> segments;
    bool has_code = false;
    Lack lack;

    // While a recording is still arriving, its programs may be rebuilt.
    std::unique_ptr<OverwriteWatch> watch;
  };

  State open() const {
    RecordedCode found = origin_.kind == Origin::Kind::vdso ? find_vdso(origin_, search_)
                                                            : find_mapped_file(origin_, search_);
    if (!found.file) return {.lack = std::move(found.lack)};
    State state{std::make_unique<ElfNames>(std::move(*found.file), search_),
                std::move(found.segments), found.has_code};
    if (search_.provenance().end() == 0 && origin_.kind == Origin::Kind::file) {
      state.watch = std::make_unique<OverwriteWatch>(state.names->file());
    }
    return state;
  }

  Origin origin_;
  const FileSearch& search_;
  Lazy<State> state_{[this] { return open(); }};
};

}  // namespace

std::unique_ptr<Module> file_module(const Origin& origin, const FileSearch& search) {
  return std::make_unique<FileModule>(origin, search);
}

}  // namespace perflet::stacks
