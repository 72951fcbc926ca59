#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "binary/location.h"

namespace perflet::binary {

struct Member;

// A type of the traced code, from DWARF or BTF, with typedefs and qualifiers seen through. Types
// refer to one another in cycles, so whatever leads to another is a function.
struct Type {
  enum class Kind { nothing, integer, real, pointer, reference, array, record, other };

  static Type integer(u64 size, bool is_signed);

  // For a number of which nothing is known but that it fills a register.
  static Type word();

  // Such as "void", "char", "unsigned long" and "u32".
  static std::optional<Type> built_in(std::string_view name);

  Type pointer() const;
  Type array(u64 count) const;

  bool is_scalar() const { return kind >= Kind::integer && kind <= Kind::reference; }

  Kind kind = Kind::nothing;
  u64 size = 0;
  bool is_signed = false;
  bool is_character = false;
  bool is_complex = false;

  // As a declaration would have it, with typedefs.
  std::function<std::string()> spelling = [] { return "void"; };

  // What is pointed to, or an array's element.
  std::function<Type()> target;

  // The rest are for records. This name has its scopes, and is no typedef's.
  std::function<std::string()> tag;
  std::function<std::vector<Member>()> members;

  // Set if the record is only declared here.
  std::function<std::optional<Type>()> definition;

  // Whether C++ forbids copying it into registers.
  std::function<bool()> has_identity = [] { return false; };
};

struct Member {
  // Empty for a base class and for an anonymous member, whose members count as the record's own.
  std::string name;
  std::function<Type()> type;
  u64 bit_offset = 0;
  u64 bit_size = 0;  // 0 unless it is a bitfield.

  // For a virtual base: its address, in terms of the record's.
  std::optional<Expression> address;
};

struct Variable {
  std::string name;
  Type type;
  Location location;
  bool is_parameter = false;

  // One location is given for the whole function, and so holds only once the frame is ready.
  bool is_fixed = false;
};

// What a program or the kernel declares outside functions. Scopes may be left out of `name`.
class Declarations {
 public:
  virtual ~Declarations() = default;

  virtual std::optional<Variable> find_global(const std::string& name) const = 0;
  virtual std::optional<Type> find_type(const std::string& name) const = 0;
  virtual std::optional<s64> find_enumerator(const std::string& name) const = 0;
};

}  // namespace perflet::binary
