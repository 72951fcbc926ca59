#pragma once

#include <optional>
#include <string_view>

#include "base/error.h"
#include "binary/type.h"

namespace perflet::probe {

// What `locate` returns, or else nowhere, with its error as the reason.
binary::Location located(const auto& locate) {
  try {
    return locate();
  } catch (const Error& error) {
    return binary::Location::nowhere(error.what());
  }
}

// An object of the traced code.
struct Value {
  enum class Root { parameter, fixed_parameter, local, other };

  // Of a record, or of the one that this points or refers to.
  std::optional<Value> member(std::string_view name) const;

  // These throw if there is none.
  Value required_member(std::string_view name) const;
  Value element(s64 index) const;

  Value pointee() const;

  // This, unless it is a reference.
  Value referent() const;

  // Zero-extended. Throws if it has no location.
  binary::Expression bits() const;
  binary::Expression address() const;

  u64 bit_count() const { return bit_size != 0 ? bit_size : type.size * 8; }

  binary::Type type;
  binary::Location location;
  u64 bit_offset = 0;
  u64 bit_size = 0;  // 0 unless it is a bitfield.

  // It has no type of its own, so as text it is the letters themselves, not a pointer to them.
  bool is_raw_memory = false;

  // What it was reached from.
  Root root = Root::other;
};

}  // namespace perflet::probe
