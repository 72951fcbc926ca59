#pragma once

#include <linux/perf_event.h>

#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/integers.h"

namespace perflet::views {

// The columns of `script`, in the order they are printed.
enum class Field {
  comm,
  pid,
  tid,
  cpu,
  time,
  period,
  event,
  trace,
  addr,
  data_src,
  weight,
  ins_lat,
  retire_lat,
  ip,
  sym,
  symoff,
  dso,
  bpf_output,
  phys_addr,
};

class Fields {
 public:
  constexpr Fields() = default;
  constexpr Fields(std::initializer_list<Field> fields) {
    for (const Field field : fields) bits_ |= 1U << static_cast<int>(field);
  }

  constexpr bool has(Field field) const { return (bits_ >> static_cast<int>(field) & 1) != 0; }
  constexpr void add(Fields fields) { bits_ |= fields.bits_; }
  constexpr void remove(Fields fields) { bits_ &= ~fields.bits_; }
  bool operator==(const Fields&) const = default;

 private:
  u32 bits_ = 0;
};

// What `-F` asks for.
class FieldChoice {
 public:
  // Such as "comm,tid", which replaces the defaults, or "+pid,-period", which adjusts them.
  void apply(std::string_view list);

  // Leaves out those that the event does not sample.
  Fields fields_for(const perf_event_attr& attribute) const;

 private:
  std::optional<Fields> replacement_;
  Fields added_;
  Fields removed_;
};

}  // namespace perflet::views
