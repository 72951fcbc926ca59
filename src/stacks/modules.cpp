#include <filesystem>
#include <memory>

#include "base/files.h"
#include "binary/kallsyms.h"
#include "stacks/kernel_lists.h"
#include "stacks/module_kinds.h"

namespace perflet::stacks {
namespace {

class Nameless final : public Module {
 public:
  void prepare(Detail) const override {}
  Description describe(u64, bool, Detail) const override { return {.frames = {{}}}; }
  Lack lack() const override { return {.cause = "holds no code that has a name"}; }
};

// One that the recording itself names, such as a BPF program.
class KernelFunction final : public Module {
 public:
  explicit KernelFunction(const Origin& origin) : origin_(origin) {}

  void prepare(Detail) const override {}
  Description describe(u64, bool, Detail) const override {
    return {.frames = {{origin_.name}}, .symbol_start = origin_.start};
  }
  Lack lack() const override { return {.cause = "has no name"}; }

 private:
  const Origin& origin_;
};

std::string read_kallsyms(const std::string& path) {
  if (path.empty()) return "";
  std::string text = read_file(path);
  for (std::string_view rest = text; const auto line = binary::KallsymsLine::take(rest);) {
    if (line->address != 0) return text;
  }
  throw Error("{} lists no addresses of symbols", path)
      .note("--kallsyms takes a copy of /proc/kallsyms that was made as root");
}

void check_vmlinux(const FileSearch& search) {
  const std::string& path = search.options().vmlinux;
  if (path.empty()) return;

  Fd file = open_regular_file(path);
  if (!file) throw Error::system("cannot open {}", path);
  const auto image = FoundFile::open(std::move(file), path);
  if (!image) {
    throw Error("{} is not an ELF file", path)
        .note("--vmlinux takes the image from the kernel's debug package, not the one that boots");
  }
  if (!search.kernel_id().empty() && !image->has_id(search.kernel_id())) {
    throw Error("{} is not the kernel that was recorded", path)
        .note("its build id is {}, and the recording's is {}",
              image->id.empty() ? "missing" : in_hex(image->id), in_hex(search.kernel_id()));
  }
}

void check_symfs(const std::string& path) {
  std::error_code failure;
  if (!path.empty() && !std::filesystem::is_directory(path, failure)) {
    throw Error("--symfs takes a folder, and {} is not one", path);
  }
}

}  // namespace

struct Modules::State {
  State(const perfdata::Reader& its_reader, NameOptions its_options)
      : reader(its_reader),
        options(std::move(its_options)),
        lists(reader.container(), read_kallsyms(options.kallsyms)) {}

  std::unique_ptr<Module> make(const Origin& origin);

  const perfdata::Reader& reader;
  NameOptions options;
  KernelLists lists;

  // Made at the first sample, since a pipe brings its header as records.
  std::optional<FileSearch> search;

  std::map<const Origin*, std::unique_ptr<Module>> modules;
};

std::unique_ptr<Module> Modules::State::make(const Origin& origin) {
  if (!search) search.emplace(reader, options);
  switch (origin.kind) {
    case Origin::Kind::file:
    case Origin::Kind::vdso:
      return file_module(origin, *search);
    case Origin::Kind::kernel:
    case Origin::Kind::kernel_module:
      return kernel_module(origin, *search, lists);
    case Origin::Kind::kernel_function:
      return std::make_unique<KernelFunction>(origin);
    case Origin::Kind::perf_map:
      return perf_map_module(origin, *search);
    case Origin::Kind::jit_dump:
      return jit_module(origin);
    case Origin::Kind::memory:
      break;
  }
  return std::make_unique<Nameless>();
}

Modules::Modules(const perfdata::Reader& reader, NameOptions options)
    : state_(std::make_unique<State>(reader, std::move(options))) {
  check_symfs(state_->options.symfs);
  if (!state_->options.vmlinux.empty()) check_vmlinux(FileSearch(reader, state_->options));
}

Modules::~Modules() = default;

const Module& Modules::of(const Origin& origin) {
  std::unique_ptr<Module>& module = state_->modules[&origin];
  if (!module) module = state_->make(origin);
  return *module;
}

}  // namespace perflet::stacks
