#include "binary/type.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "base/text.h"

namespace perflet::binary {

Type Type::integer(u64 size, bool is_signed) {
  return {.kind = Kind::integer, .size = size, .is_signed = is_signed, .spelling = [=] {
            return formatted("{}{}", is_signed ? 's' : 'u', size * 8);
          }};
}

Type Type::word() {
  return Type().pointer();
}

std::optional<Type> Type::built_in(std::string_view name) {
  if (name == "void") return Type();

  // One row for each size: the signed names, then the unsigned.
  constexpr std::array<std::array<std::string_view, 2>, 4> names{{
      {"char,signed char,s8,int8_t", "unsigned char,bool,u8,uint8_t"},
      {"short,s16,int16_t", "unsigned short,u16,uint16_t"},
      {"int,s32,int32_t", "unsigned,unsigned int,u32,uint32_t"},
      {"long,long long,s64,int64_t,ssize_t",
       "unsigned long,unsigned long long,u64,uint64_t,size_t"},
  }};
  for (size_t row = 0; row < names.size(); ++row) {
    for (const bool is_signed : {true, false}) {
      if (!std::ranges::contains(split(names[row][is_signed ? 0 : 1], ","), name)) continue;
      Type type = integer(u64{1} << row, is_signed);
      type.is_character = name == "char";
      return type;
    }
  }
  return std::nullopt;
}

Type Type::array(u64 count) const {
  return {.kind = Kind::array,
          .size = size * count,
          .spelling = [name = spelling, count] { return formatted("{}[{}]", name(), count); },
          .target = [self = *this] { return self; }};
}

Type Type::pointer() const {
  return {.kind = Kind::pointer,
          .size = sizeof(u64),
          .spelling = [name = spelling] { return name() + "*"; },
          .target = [self = *this] { return self; }};
}

}  // namespace perflet::binary
