#pragma once

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include <cstdarg>
#include <memory>
#include <string>

// Owners for libbpf's objects, and its messages as text.
namespace perflet::scriptlet {

template <auto Release>
struct ReleaseWith {
  void operator()(auto* object) const { Release(object); }
};

using Btf = std::unique_ptr<btf, ReleaseWith<btf__free>>;
using BpfObject = std::unique_ptr<bpf_object, ReleaseWith<bpf_object__close>>;

// Throws unless this process may load tracing programs.
void require_bpf_privilege(std::string_view purpose = "load a scriptlet");

// While this lives, libbpf's warnings on this thread are collected here and not printed.
class LibbpfWarnings {
 public:
  LibbpfWarnings();
  LibbpfWarnings(const LibbpfWarnings&) = delete;
  LibbpfWarnings& operator=(const LibbpfWarnings&) = delete;
  ~LibbpfWarnings();

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string* outer_;
};

// vsprintf, for libbpf's callbacks.
std::string vformat_c(const char* format, va_list arguments);

}  // namespace perflet::scriptlet
