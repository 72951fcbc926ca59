#pragma once

#include <linux/perf_event.h>

#include <array>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace perflet::views {

// The columns of `script`, in the order they are printed.
enum class Field {
  comm,
  pid,
  tid,
  cpu,
  misc,
  tod,
  time,
  period,
  event,
  trace,
  addr,
  data_src,
  weight,
  ins_lat,
  retire_lat,
  cgroup,
  ip,
  sym,
  symoff,
  dso,
  dsoff,
  srcline,
  iregs,
  uregs,
  brstack,
  brstacksym,
  bpf_output,
  phys_addr,
  data_page_size,
  code_page_size,
};

std::string_view name_of(Field field);
std::vector<std::string> field_names();

class Fields {
 public:
  constexpr Fields() = default;
  constexpr Fields(std::initializer_list<Field> fields) {
    for (const Field field : fields) bits_ |= 1U << static_cast<int>(field);
  }

  constexpr bool has(Field field) const { return (bits_ >> static_cast<int>(field) & 1) != 0; }
  constexpr void add(Fields fields) { bits_ |= fields.bits_; }
  constexpr void remove(Fields fields) { bits_ &= ~fields.bits_; }
  constexpr Fields among(Fields others) const {
    others.bits_ &= bits_;
    return others;
  }
  bool operator==(const Fields&) const = default;

 private:
  u32 bits_ = 0;
};

// What `-F` asks for.
class FieldChoice {
 public:
  // Such as "comm,tid", which replaces the defaults, or "+pid,-period", which adjusts them. After
  // "trace:", "sw:", "hw:", "raw:" or "break:" it is only for events of that type.
  void apply(std::string_view list);

  // Whether it was named for any type.
  bool asks_for(Field field) const;

  // Leaves out those that the event does not sample. JSON has more by default.
  Fields fields_for(const perf_event_attr& attribute, bool is_json) const;

 private:
  struct Choice {
    void apply(std::string_view list);

    std::optional<Fields> replacement;
    Fields added;
    Fields removed;
  };

  // By type. Those of other PMUs count as raw.
  std::array<Choice, PERF_TYPE_MAX> choices_;
};

}  // namespace perflet::views
