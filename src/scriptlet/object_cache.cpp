#include "scriptlet/object_cache.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "scriptlet/dependencies.h"
#include "scriptlet/digest.h"
#include "scriptlet/headers.h"

// An entry is five parts with a NUL between each and the next: a digest of the rest, the
// fingerprint of the inputs, their paths (a line each), clang's warnings, and the object.
namespace perflet::scriptlet {
namespace {

constexpr std::string_view separator{"\0", 1};
constexpr std::array search_variables{"CPATH", "C_INCLUDE_PATH"};
constexpr std::array system_folders{"/usr/local/include", "/usr/include"};

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Such flags bring in others from a file, which clang does not list among its inputs.
bool hides_flags(const std::string& flag) {
  return flag.starts_with('@') || flag.starts_with("--config");
}

}  // namespace

CachedObject::CachedObject(const CacheFolder& cache, const Clang& clang, const std::string& source,
                           std::span<const std::string> flags)
    : cache_(cache),
      include_folders_(include_folders(flags)),
      cacheable_(std::ranges::none_of(flags, hides_flags)) {
  clock_gettime(CLOCK_REALTIME, &started_);

  std::vector<std::string> facts{std::filesystem::current_path(), source, clang.identity(),
                                 kernel_identity(), std::string(variable("CCC_OVERRIDE_OPTIONS"))};
  facts.insert(facts.end(), flags.begin(), flags.end());
  for (const char* name : search_variables) {
    facts.emplace_back(variable(name));
    for (const auto folder : split(variable(name), ":")) include_folders_.emplace_back(folder);
  }
  include_folders_.insert(include_folders_.end(), system_folders.begin(), system_folders.end());
  name_ = "objects/" + digest(joined(facts, separator));
}

std::optional<Clang::Outcome> CachedObject::find() const {
  const std::string entry = cache_.read(name_).value_or("");
  const auto [checksum, body] = cut(entry, separator);
  if (checksum != digest(body)) return std::nullopt;

  const auto [stored_fingerprint, after_fingerprint] = cut(body, separator);
  const auto [paths, after_paths] = cut(after_fingerprint, separator);
  const auto [diagnostics, object] = cut(after_paths, separator);
  std::vector<std::string> inputs;
  for (const std::string_view path : lines(paths)) inputs.emplace_back(path);
  if (fingerprint(inputs, include_folders_) != stored_fingerprint) return std::nullopt;

  return Clang::Outcome{.succeeded = true,
                        .object = std::string(object),
                        .diagnostics = std::string(diagnostics),
                        .inputs = std::move(inputs)};
}

void CachedObject::store(const Clang::Outcome& outcome) const {
  const auto inputs_now = fingerprint(outcome.inputs, include_folders_);

  // The cache's own headers may be new, but are named after their content.
  std::vector<std::string> editable = outcome.inputs;
  std::erase_if(editable, [&](const auto& path) { return cache_.holds(path); });
  if (!cacheable_ || !inputs_now || editable.empty() || any_changed_since(editable, started_) ||
      outcome.diagnostics.contains('\0')) {
    return;
  }

  const std::string body =
      formatted("{1}{0}{2}{0}{3}{0}{4}", separator, *inputs_now, joined(outcome.inputs, "\n"),
                outcome.diagnostics, outcome.object);
  try {
    cache_.write(name_, formatted("{}{}{}", digest(body), separator, body));
  } catch (const std::exception& error) {
    log::verbose("the object is not cached: {}", error.what());
  }
}

}  // namespace perflet::scriptlet
