#include "binary/name_cache.h"

#include "binary/demangle.h"

namespace perflet::binary {

std::string_view NameCache::spell(std::string_view symbol) const {
  if (!demangles_ || !(symbol.starts_with("_Z") || symbol.starts_with("_R"))) return symbol;

  const auto key = reinterpret_cast<u64>(symbol.data());
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = spelled_.find(key); known != spelled_.end()) return known->second;
  }
  std::string text = demangle_as_perf(symbol);
  const std::scoped_lock lock(mutex_);
  return spelled_.try_emplace(key, texts_.emplace_back(std::move(text))).first->second;
}

std::string_view NameCache::keep(std::string text) const {
  const std::scoped_lock lock(mutex_);
  return texts_.emplace_back(std::move(text));
}

}  // namespace perflet::binary
