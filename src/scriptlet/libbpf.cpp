#include "scriptlet/libbpf.h"

#include <linux/capability.h>

#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "kernel/privilege.h"

namespace perflet::scriptlet {
namespace {

thread_local std::string* collected_warnings = nullptr;

int collect(libbpf_print_level level, const char* format, va_list arguments) {
  if (level == LIBBPF_WARN && collected_warnings != nullptr) {
    const int failure = errno;
    *collected_warnings += vformat_c(format, arguments);
    errno = failure;
  }
  return 0;
}

}  // namespace

void require_bpf_privilege(std::string_view purpose) {
  if (kernel::has_capability(CAP_BPF) && kernel::has_capability(CAP_PERFMON)) return;
  throw Error("cannot {}: that needs CAP_BPF and CAP_PERFMON", purpose)
      .note("run perflet with sudo")
      .unavailable();
}

LibbpfWarnings::LibbpfWarnings() : outer_(std::exchange(collected_warnings, &text_)) {
  [[maybe_unused]] static const libbpf_print_fn_t replaced = libbpf_set_print(collect);
}

LibbpfWarnings::~LibbpfWarnings() {
  collected_warnings = outer_;
}

std::string vformat_c(const char* format, va_list arguments) {
  char* text = nullptr;
  if (vasprintf(&text, format, arguments) < 0) return {};
  const std::unique_ptr<char, ReleaseWith<std::free>> owner(text);
  return text;
}

}  // namespace perflet::scriptlet
