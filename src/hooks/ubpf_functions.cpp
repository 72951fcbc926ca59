#include "hooks/ubpf_functions.h"

#include <algorithm>
#include <cstdio>
#include <ranges>

#include "hooks/ubpf_format.h"

namespace perflet::hooks {
namespace {

struct Call {
  Bytes input(size_t argument, u32 size) const {
    return memory.readable(arguments[argument], size);
  }
  MutableBytes output(size_t argument, u32 size) const {
    return memory.writable(arguments[argument], size);
  }
  std::string_view text(size_t argument) const { return memory.text(arguments[argument]); }

  const ubpf::Memory& memory;
  const ubpf::Arguments& arguments;
  const SharedState& state;
  std::string_view hook;
};

int compare_bytes(const Call& call) {
  const u32 size = call.arguments[2];
  return text_of(call.input(0, size)).compare(text_of(call.input(1, size)));
}

int copy_bytes(const Call& call) {
  const u32 size = call.arguments[2];
  if (size != 0) std::memmove(call.output(0, size).data(), call.input(1, size).data(), size);
  return 0;
}

int compare_text(const Call& call) {
  return call.text(0).compare(call.text(1));
}

int print(const Call& call) {
  const std::string text =
      format_checked(call.text(0), std::span(call.arguments).subspan(1), call.memory);
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size()
             ? static_cast<int>(text.size())
             : -1;
}

int look_up(const Call& call, const MapAccess& map) {
  return map.lookup(call.input(1, map.key_size()).data(), call.output(2, map.value_size()).data());
}

int update(const Call& call, const MapAccess& map) {
  return map.update(call.input(1, map.key_size()).data(), call.input(2, map.value_size()).data(),
                    call.arguments[3]);
}

int next_key(const Call& call, const MapAccess& map) {
  const void* key = call.arguments[1] != 0 ? call.input(1, map.key_size()).data() : nullptr;
  return map.next_key(key, call.output(2, map.key_size()).data());
}

template <auto Operation>
int on_map(const Call& call) {
  const auto map = std::ranges::find(call.state.maps(), call.arguments[0], handle_of);
  return map != call.state.maps().end() ? Operation(call, *map) : call.state.not_a_map(call.hook);
}

struct Function {
  s32 number;
  std::string_view name;
  int (*run)(const Call&);
};

// Compiled objects hold these numbers, which are those of perf's patches.
constexpr std::array host_functions{
    Function{1, "ubpf_memcmp", compare_bytes},
    Function{2, "ubpf_memcpy", copy_bytes},
    Function{3, "ubpf_strcmp", compare_text},
    Function{4, "ubpf_printf", print},
    Function{5, "ubpf_map_lookup_elem", on_map<look_up>},
    Function{6, "ubpf_map_update_elem", on_map<update>},
    Function{7, "ubpf_map_get_next_key", on_map<next_key>},
};

}  // namespace

s32 ubpf_function_number(std::string_view name) {
  const auto* const found = std::ranges::find(host_functions, name, &Function::name);
  if (found != host_functions.end()) return found->number;

  std::vector<std::string_view> names(host_functions.size());
  std::ranges::transform(host_functions, names.begin(), &Function::name);
  throw Error("there is no function `{}`", name).note("there are {}", joined(names, ", "));
}

ubpf::HostFunctions ubpf_functions(const SharedState& state, const std::string& hook) {
  ubpf::HostFunctions bound;
  for (const Function& function : host_functions) {
    bound[function.number] = [&function, &state, hook](const ubpf::Memory& memory,
                                                       const ubpf::Arguments& arguments) -> u64 {
      try {
        return function.run({memory, arguments, state, hook});
      } catch (const Error& error) {
        throw error.within(function.name);
      }
    };
  }
  return bound;
}

}  // namespace perflet::hooks
