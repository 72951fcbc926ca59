#include "scriptlet/compile.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <wordexp.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_entry.h"
#include "base/log.h"
#include "base/text.h"
#include "base/utf8.h"
#include "kernel/cpus.h"
#include "scriptlet/clang.h"
#include "scriptlet/digest.h"
#include "scriptlet/headers.h"
#include "scriptlet/instruction_set.h"
#include "scriptlet/native_code.h"
#include "scriptlet/object_cache.h"
#include "scriptlet/two_sides.h"
#include "scriptlet/x86_64.h"

namespace perflet::scriptlet {
namespace {

// What may have to be learnt from a failed attempt.
struct Attempt {
  int instruction_set = 0;
  bool with_kernel_header = false;
  bool with_map_definition = false;
  bool with_ubpf_functions = false;
  bool with_native_hooks = false;
  bool with_log = false;
  bool with_own_prototypes = false;
  bool with_renamed_kernel_types = false;
};

u32 kernel_version_code() {
  utsname system{};
  uname(&system);
  auto parts = split(system.release, ".-+");
  parts.resize(3);
  const auto part = [&](size_t index) { return parse_integer<u32>(parts[index]).value_or(0); };
  return part(0) << 16 | part(1) << 8 | std::min(part(2), 255U);
}

// Whether `source` itself includes vmlinux.h. A comment that names it does not count.
bool includes_kernel_header(std::string_view source) {
  return std::ranges::any_of(lines(source), [](std::string_view line) {
    return trim(line).starts_with('#') && cut(line, "//").first.contains("vmlinux.h");
  });
}

std::vector<std::string> flags_for(Attempt attempt, const CompileOptions& options,
                                   CacheFolder& cache) {
  std::vector<std::string> flags{"--target=bpf",
                                 formatted("-mcpu=v{}", attempt.instruction_set),
                                 "-O2",
                                 "-g",
                                 "-fasm",
                                 "-fno-stack-protector",
                                 "-fno-jump-tables",  // libbpf 1.1 cannot load them.
                                 "-Wno-unknown-warning-option",
                                 "-Wno-default-const-init-var-unsafe",  // It is in BPF_CORE_READ.
                                 "-Wno-unused-value",
                                 "-Wno-pointer-sign",
                                 "-Werror=return-type",
                                 "-DBPF_UPROBE=BPF_KPROBE",
                                 "-DBPF_URETPROBE=BPF_KRETPROBE",
                                 formatted("-D__NR_CPUS__={}", kernel::possible_cpus()),
                                 formatted("-DLINUX_VERSION_CODE={}", kernel_version_code())};
  flags.append_range(architecture_flags);
  if (attempt.with_kernel_header) {
    // Recent kernels embed one struct in another by its tag alone.
    flags.insert(flags.end(),
                 {"-DPERFLET_WITH_VMLINUX", "-fms-extensions", "-Wno-microsoft-anon-tag",
                  "-isystem" + provide_kernel_header(cache)});
  }

  // clang would look for a bare name in the working folder first, where anyone may have put one.
  const std::string bundled = provide_bundled_headers(cache);
  const auto include = [&](std::string_view header) {
    flags.insert(flags.end(), {"-include", formatted("{}/{}", bundled, header)});
  };
  if (attempt.with_map_definition) include("perflet_map_def.h");
  if (attempt.with_renamed_kernel_types) include("perflet_vmlinux_beside_libc.h");
  if (attempt.with_own_prototypes) flags.emplace_back("-DPERFLET_WITH_OWN_PROTOTYPES");
  if (attempt.with_log) flags.emplace_back("-DPERFLET_WITH_LOG");
  if (attempt.with_ubpf_functions) {
    flags.emplace_back("-DPERFLET_WITH_UBPF");
    include("perflet_ubpf.h");
  }
  flags.push_back("-isystem" + bundled);
  flags.append_range(options.flags);
  return flags;
}

// Changes `attempt` if the diagnostics show that another could succeed.
bool improve(Attempt& attempt, std::string_view diagnostics) {
  constexpr std::array<std::pair<std::string_view, bool Attempt::*>, 8> remedies{{
      {"conflicting types for 'jit_helper__", &Attempt::with_own_prototypes},
      {"'vmlinux.h' file not found", &Attempt::with_kernel_header},
      {"incomplete definition of type 'struct pt_regs'", &Attempt::with_kernel_header},
      {"incomplete definition of type 'struct bpf_perf_event_data'", &Attempt::with_kernel_header},
      {"incomplete type 'struct bpf_map_def'", &Attempt::with_map_definition},
      {"undeclared function 'perflet_printf'", &Attempt::with_log},
      {"undeclared function 'ubpf_", &Attempt::with_ubpf_functions},
      {"vmlinux.h:", &Attempt::with_renamed_kernel_types},
  }};
  for (const auto& [phrase, remedy] : remedies) {
    if (diagnostics.contains(phrase) && !std::exchange(attempt.*remedy, true)) return true;
  }
  if (attempt.instruction_set > portable_instruction_set &&
      diagnostics.contains("unknown target CPU 'v4'")) {
    attempt.instruction_set = portable_instruction_set;
    return true;
  }
  return false;
}

std::string_view advice_on(std::string_view diagnostics, InstructionSet set) {
  if (diagnostics.contains("signed division") || diagnostics.contains("Unsupport signed")) {
    return set == InstructionSet::portable
               ? "BPF has signed `/` and `%` only since Linux 6.6: make the operands unsigned,\n"
                 "or give up older kernels with --clang-opt=-mcpu=v4"
               : "signed `/` and `%` need Linux 6.6 and clang 18; make the operands unsigned";
  }
  if (diagnostics.contains("expected parameter declarator") && diagnostics.contains("SEC(")) {
    return "SEC is defined by #include <perflet.h>";
  }
  if (diagnostics.contains("BPF stack limit")) {
    return "the stack is too large: a program has 512 bytes, whatever clang is told\n"
           "keep big values in a per-CPU array";
  }
  return {};
}

std::string read_source(const std::string& path) {
  const std::string source = read_scriptlet(path);
  if (source.starts_with("\xff\xfe") || source.starts_with("\xfe\xff") ||
      source.find('\0') < sizeof(char16_t)) {
    throw Error("cannot compile {}: it is saved as UTF-16", path).note("save it as UTF-8");
  }
  return std::string(without_byte_order_mark(source));
}

// A quoted name is looked for beside the source first. In /tmp, anyone can put a vmlinux.h there.
void refuse_planted_headers(const std::string& source, std::span<const std::string> inputs) {
  struct stat own{};
  stat(source.c_str(), &own);

  for (const std::filesystem::path input : inputs) {
    std::filesystem::path reached = input.is_absolute() ? "/" : ".";
    for (const std::filesystem::path& name : input.relative_path()) {
      const std::filesystem::path parent = std::exchange(reached, reached / name);
      struct stat outer{};
      struct stat inner{};
      if (stat(parent.c_str(), &outer) == 0 && lstat(reached.c_str(), &inner) == 0 &&
          is_shared(outer) && is_foreign(inner) && inner.st_uid != own.st_uid) {
        throw Error("cannot compile {}: it includes {}, which user {} may have planted", source,
                    input.string(), inner.st_uid)
            .note("move the scriptlet to a folder that others cannot write to");
      }
    }
  }
}

// Whether a header of the user's, rather than the file itself, has native hooks.
bool includes_native_hooks(const Clang::Outcome& outcome, const CacheFolder& cache) {
  return std::ranges::any_of(outcome.inputs, [&](const std::string& path) {
    return !path.starts_with("/usr/") && !cache.holds(path) &&
           try_read_file(path).value_or("").contains(NativeCode::section_prefix);
  });
}

Clang::Outcome run_clang(const Clang& clang, const std::string& path, Attempt attempt,
                         const CompileOptions& options, CacheFolder& cache) {
  while (true) {
    const std::vector<std::string> flags = flags_for(attempt, options, cache);
    Clang::Outcome outcome = attempt.with_native_hooks ? compile_two_sides(clang, path, flags)
                                                       : clang.compile(path, flags);
    if (!attempt.with_native_hooks && includes_native_hooks(outcome, cache)) {
      attempt.with_native_hooks = true;
    } else if (outcome.succeeded || !improve(attempt, outcome.diagnostics)) {
      return outcome;
    }
  }
}

// `name` is what messages call the file.
std::string compile(const std::string& path, std::string_view name, InstructionSet set,
                    const CompileOptions& options) {
  const std::string source = read_source(path);
  Attempt attempt{.instruction_set = set == InstructionSet::native ? native_instruction_set()
                                                                   : portable_instruction_set,
                  .with_kernel_header = includes_kernel_header(source),
                  .with_native_hooks = source.contains(NativeCode::section_prefix),
                  .with_log = source.contains("perflet_printf")};
  const Clang clang = Clang::find(options.clang);
  CacheFolder cache;

  std::vector<std::string> flags = flags_for(attempt, options, cache);
  const CachedObject cached(cache, clang, path, flags);
  std::optional<Clang::Outcome> outcome = cached.find();
  if (outcome) {
    log::verbose("{}: using the cached object", path);
  } else {
    outcome = run_clang(clang, path, attempt, options, cache);
    refuse_planted_headers(path, outcome->inputs);
    if (!outcome->succeeded) {
      throw Error("cannot compile {}", name)
          .note("{}", outcome->diagnostics)
          .note("{}", advice_on(outcome->diagnostics, set));
    }
    cached.store(*outcome);
  }

  if (!outcome->diagnostics.empty()) log::info("{}", trim(outcome->diagnostics));
  return std::move(outcome->object);
}

}  // namespace

std::string read_scriptlet(const std::string& path) {
  constexpr u64 largest = u64{64} << 20;
  std::error_code unknown;
  if (std::filesystem::file_size(path, unknown) > largest && !unknown) {
    throw Error("cannot read {}: it exceeds the limit of {} MB", path, largest >> 20);
  }
  return read_file(path);
}

std::string compile(const std::string& path, InstructionSet set, const CompileOptions& options) {
  return compile(path, path, set, options);
}

std::string compile_filter(const std::string& source, const CompileOptions& options) {
  CacheFolder cache;
  const std::string folder = cache.provide(
      "filters/" + digest(source), [&] { return CacheFolder::Files{{"filter.c", source}}; });
  return compile(folder + "/filter.c", "the filter", InstructionSet::native, options);
}

std::vector<std::string> split_flags(const std::string& text) {
  wordexp_t words{};
  if (wordexp(text.c_str(), &words, WRDE_NOCMD) != 0) {
    throw Error::usage("cannot split `{}` into flags", text)
        .note("quote the characters that are special to a shell, such as ( ) | & ; < >");
  }
  std::vector<std::string> flags(words.we_wordv, words.we_wordv + words.we_wordc);
  wordfree(&words);
  return flags;
}

}  // namespace perflet::scriptlet
