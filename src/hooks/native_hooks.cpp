#include "hooks/native_hooks.h"

#include <bpf/bpf.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/files.h"
#include "base/folder_entry.h"
#include "base/text.h"
#include "binary/elf_file.h"

namespace perflet::hooks {
namespace {

constexpr std::array<std::pair<std::string_view, Point>, 5> points{
    {{"record_start", Point::record_start},
     {"interval", Point::interval},
     {"sample", Point::sample},
     {"record_end", Point::record_end},
     {"test", Point::test}}};

Point point_named(const std::string& name) {
  std::vector<std::string> names;
  for (const auto& [known, point] : points) {
    if (known == name) return point;
    names.emplace_back(known);
  }
  throw Error("there is no hook `perfhook:{}`", name)
      .note("{}", suggest(name, names))
      .note("the hooks are {}", joined(names, ", "));
}

// It is never unloaded: hooks may have left it threads and exit handlers.
class Library {
 public:
  Library(std::string image, const SharedState& state)
      : image_(std::move(image)), context_{.state = &state} {}

  NativeContext& context() { return context_; }

  void* find(const std::string& symbol) {
    if (handle_ == nullptr) open();
    void* address = dlsym(handle_, symbol.c_str());
    if (address == nullptr) throw Error("the object's native code has no `{}`", symbol);
    return address;
  }

 private:
  void open() {
    // The loader tells libraries apart by their paths, so the descriptor's number must stay taken.
    file_ = Fd(memfd_create("perflet-hooks", MFD_CLOEXEC));
    if (!file_) throw Error::system("cannot load native code");
    write_all(file_.get(), bytes_of(image_), "the hooks' code");

    const std::string path = path_of_descriptor(file_.get());
    handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) {
      std::string_view reason = dlerror();
      remove_prefix(reason, path + ": ");
      throw Error("cannot load its code: {}", reason)
          .note("hooks have libc and libm; --clang-opt=-lNAME adds a library");
    }
    bind_variables();
  }

  // Position-independent code reaches each variable through a slot. Those of the variables that the
  // kernel has are pointed at the kernel's, and the rest at the library's own, though libc may have
  // one of the same name.
  void bind_variables() {
    link_map* loaded = nullptr;
    dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
    auto* base = reinterpret_cast<std::byte*>(loaded->l_addr);  // NOLINT(performance-no-int-to-ptr)

    const binary::ElfFile elf = *binary::ElfFile::view(bytes_of(image_));
    const auto names = elf.find_section(".dynsym");
    const auto relocations = elf.find_section(".rela.dyn");
    if (!names || !relocations) return;
    const std::vector<binary::Symbol> symbols = elf.symbols(*names);

    const Bytes table = elf.content(*relocations);
    for (size_t at = 0; at + sizeof(GElf_Rela) <= table.size(); at += sizeof(GElf_Rela)) {
      const auto relocation = load<GElf_Rela>(&table[at]);
      const auto& [name, entry] = symbols.at(GELF_R_SYM(relocation.r_info));
      if (entry.st_shndx == SHN_UNDEF || GELF_ST_TYPE(entry.st_info) != STT_OBJECT) continue;

      std::byte* address = base + entry.st_value;
      if (const MapAccess* map = context_.state->find_map(name)) context_.maps[address] = map;
      if (const MutableBytes shared = context_.state->global(name); !shared.empty()) {
        if (shared.size() != entry.st_size) {
          throw Error("`{}` has another size in the kernel than in hooks", name);
        }
        address = shared.data();
      }
      store(base + relocation.r_offset, reinterpret_cast<u64>(address + relocation.r_addend));
    }
  }

  std::string image_;
  NativeContext context_;
  Fd file_;
  void* handle_ = nullptr;
};

}  // namespace

const MapAccess* NativeContext::map_at(const void* address, int& failure) const {
  const auto found = maps.find(address);
  if (found != maps.end()) return found->second;
  failure = state->not_a_map(running_hook);
  return nullptr;
}

std::vector<Hook> native_hooks(scriptlet::NativeCode code, const SharedState& state) {
  using Function = int(void* context, const perflet_sample* sample);
  const auto library = std::make_shared<Library>(std::move(code.library), state);

  std::vector<Hook> hooks;
  for (const auto& function : code.functions) {
    const std::string description =
        formatted("{}: the hook `{}` on {}", state.path(), function.symbol, function.point);
    hooks.push_back(
        {point_named(function.point), description,
         [=, address = static_cast<Function*>(nullptr)](const Occasion& occasion) mutable {
           if (address == nullptr) {
             address = reinterpret_cast<Function*>(library->find(function.symbol));
           }
           library->context().running_hook = description;
           const int result = address(&library->context(), occasion.sample);
           return function.returns_int ? result : 0;
         }});
  }
  return hooks;
}

namespace {

template <class... Parameters>
int on_map(void* context, void* address, int (MapAccess::*operation)(Parameters...) const,
           auto... arguments) {
  if (context == nullptr) return -EINVAL;

  int failure = 0;
  const MapAccess* map = static_cast<NativeContext*>(context)->map_at(address, failure);
  return map != nullptr ? (map->*operation)(arguments...) : failure;
}

}  // namespace

// What <perflet.h> declares for hooks. The executable exports these.
extern "C" {

int jit_helper__map_lookup_elem(void* context, void* map, void* key, void* value) {
  return on_map(context, map, &MapAccess::lookup, key, value, MapAccess::all_cpus);
}

int jit_helper__map_lookup_percpu_elem(void* context, void* map, void* key, void* value, int cpu) {
  return on_map(context, map, &MapAccess::lookup, key, value, cpu);
}

int jit_helper__map_update_elem(void* context, void* map, void* key, void* value, u64 flags) {
  return on_map(context, map, &MapAccess::update, key, value, flags, MapAccess::all_cpus);
}

int jit_helper__map_update_percpu_elem(void* context, void* map, void* key, void* value, u64 flags,
                                       int cpu) {
  return on_map(context, map, &MapAccess::update, key, value, flags, cpu);
}

int jit_helper__map_delete_elem(void* context, void* map, void* key) {
  return on_map(context, map, &MapAccess::remove, key);
}

int jit_helper__map_get_next_key(void* context, void* map, void* key, void* next) {
  return on_map(context, map, &MapAccess::next_key, key, next);
}

int jit_helper__map_pin(void* context, void* map, const char* path) {
  return on_map(context, map, &MapAccess::pin, path);
}

int jit_helper__map_get(const char* path) {
  return bpf_obj_get(path);
}
}

}  // namespace perflet::hooks
