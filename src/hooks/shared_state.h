#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/mapping.h"
#include "scriptlet/scriptlet.h"

namespace perflet::hooks {

// One map, as hooks of either kind see it. Results are 0 or a negative errno, and no more than
// `key_size` and `value_size` bytes are ever touched.
//
// The value of a per-CPU map is the sum over all CPUs, unless `cpu` names one.
class MapAccess {
 public:
  static constexpr int all_cpus = -1;

  explicit MapAccess(scriptlet::Map map);

  const scriptlet::Map& map() const { return map_; }
  const std::string& name() const { return map_.name; }
  u32 key_size() const { return map_.shape.key_size; }
  u32 value_size() const { return map_.shape.value_size; }

  int lookup(const void* key, void* value, int cpu = all_cpus) const;
  int update(const void* key, const void* value, u64 flags, int cpu = all_cpus) const;
  int remove(const void* key) const;

  // With a null `key`, gives the first.
  int next_key(const void* key, void* next) const;
  int pin(const char* path) const;

 private:
  scriptlet::Map map_;
  size_t cpus_ = 0;  // 0 unless it is per-CPU.
  std::vector<scriptlet::Map::Integer> integers_;
};

// What a loaded scriptlet's hooks share with its kernel side.
class SharedState {
 public:
  explicit SharedState(const scriptlet::Scriptlet& scriptlet);

  const std::string& path() const { return path_; }
  const std::deque<MapAccess>& maps() const { return maps_; }

  // Null if there is none of that name.
  const MapAccess* find_map(std::string_view name) const;

  // The live content of a section of globals, such as ".bss". Empty if the kernel does not have it
  // or does not share it. One whose name starts with ".rodata" must not be written to.
  MutableBytes section(std::string_view name) const;

  // The same for one variable.
  MutableBytes global(std::string_view name) const;

  // For a hook that has passed what is not a map. Warns the first time, and returns the result.
  int not_a_map(std::string_view hook) const;

 private:
  std::string path_;
  std::deque<MapAccess> maps_;
  std::map<std::string, Mapping, std::less<>> sections_;
  std::vector<scriptlet::GlobalPlace> globals_;
  mutable bool has_warned_ = false;
};

}  // namespace perflet::hooks
