#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/elf_file.h"
#include "binary/source_frame.h"
#include "perfdata/reader.h"
#include "stacks/origin.h"

namespace perflet::stacks {

// Where names are looked for, and how they are spelled.
struct NameOptions {
  std::string symfs;
  std::string kallsyms;
  std::string vmlinux;
  bool demangles = true;

  // For a recorder: the path of a build that it holds open, or nothing.
  std::function<std::string(const perfdata::BuildId&)> held_file;
};

// What is at one offset of a module. Its views last as long as the module.
struct Description {
  using Frame = binary::SourceFrame;

  // The innermost first. There is at least one: the last, which is the symbol. Any others are
  // inlined in it.
  std::vector<Frame> frames;

  // The offset at which the symbol starts, if there is one. It tells apart two of one name.
  std::optional<u64> symbol_start;
};

// How much of a description is wanted. The first needs no DWARF.
enum class Detail { symbol, inlined_calls, inlined_calls_and_lines };

// Why a module has no names, or not all of them.
struct Lack {
  std::string cause;   // Follows the module's name: "is stripped".
  std::string remedy;  // "install its debug package, or set DEBUGINFOD_URLS"
};

// What this machine knows of the code that was in one Origin. It is never of another build or
// another kernel. Each part is read when first needed, and any thread may ask for it.
class Module {
 public:
  virtual ~Module() = default;

  // Reads now what `describe` will need.
  virtual void prepare(Detail detail) const = 0;

  // A return address stands for the call before it.
  virtual Description describe(u64 offset, bool is_return_address, Detail detail) const = 0;

  // For an offset that `describe` could not name.
  virtual Lack lack() const = 0;

  // The mapped file with the code, or null. Waits for no symbols. Its `image`, `header`,
  // `segments` and `sections` may be used from any thread.
  virtual const binary::ElfFile* code() const { return nullptr; }

  // The address that the linker gave to what is at `offset`.
  virtual std::optional<u64> link_address(u64 offset) const { return offset; }

  // A section of the file or of its debug file, decompressed. Empty if there is none.
  virtual Bytes debug_section(std::string_view /*name*/) const { return {}; }
};

// The modules of one recording.
class Modules {
 public:
  // Throws if a file that `options` names cannot be used.
  Modules(const perfdata::Reader& reader, NameOptions options);
  Modules(const Modules&) = delete;
  Modules& operator=(const Modules&) = delete;
  ~Modules();

  // Reads no file. Only one thread may call it. `origin` outlives this object.
  const Module& of(const Origin& origin);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perflet::stacks
