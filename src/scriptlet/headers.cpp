#include "scriptlet/headers.h"

#include <bpf/btf.h>

#include <cstdarg>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "binary/kernel_types.h"
#include "scriptlet/digest.h"
#include "scriptlet/libbpf.h"

namespace perflet::scriptlet {
namespace {

// The pragma makes each access to a member a CO-RE relocation.
constexpr std::string_view kernel_header_start = R"(#ifndef __VMLINUX_H__
#define __VMLINUX_H__
#ifndef BPF_NO_PRESERVE_ACCESS_INDEX
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
#endif
)";

constexpr std::string_view kernel_header_end = R"(#ifndef BPF_NO_PRESERVE_ACCESS_INDEX
#pragma clang attribute pop
#endif
#endif
)";

void append_to_string(void* text, const char* format, va_list arguments) {
  *static_cast<std::string*>(text) += vformat_c(format, arguments);
}

std::string kernel_header() {
  const LibbpfWarnings unprinted;
  const std::shared_ptr<btf> types = binary::KernelTypes::read_raw();
  std::string text(kernel_header_start);
  const std::unique_ptr<btf_dump, ReleaseWith<btf_dump__free>> printer(
      btf_dump__new(types.get(), append_to_string, &text, nullptr));
  for (u32 id = 1; id < btf__type_cnt(types.get()); ++id) {
    if (!printer || btf_dump__dump_type(printer.get(), id) != 0) {
      throw Error::system("cannot make <vmlinux.h> from the kernel's BTF");
    }
  }
  return text.append(kernel_header_end);
}

}  // namespace

std::string provide_bundled_headers(CacheFolder& cache) {
  std::string digests;
  for (const EmbeddedFile& header : bundled_headers()) digests += digest(header.content);

  return cache.provide("include/" + digest(digests), [] {
    CacheFolder::Files files;
    for (const EmbeddedFile& header : bundled_headers()) files.emplace(header.name, header.content);
    return files;
  });
}

std::string provide_kernel_header(CacheFolder& cache) {
  return cache.provide("include/" + kernel_identity(),
                       [] { return CacheFolder::Files{{"vmlinux.h", kernel_header()}}; });
}

std::string kernel_identity() {
  // The notes hold the build id. The version line serves kernels that have none.
  return digest(read_setting("/proc/version") + read_setting("/sys/kernel/notes"));
}

}  // namespace perflet::scriptlet
