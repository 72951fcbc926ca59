#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hooks/shared_state.h"

namespace perflet::hooks {

// The content of a counter, sum or histogram of <perflet.h>.
struct Summary {
  enum class Kind { counter, sum, time_sum, histogram, time_histogram };

  // The bar that negative values have. Any other holds those that need so many bits.
  static constexpr int negative_bar = 64;

  // One part of a key.
  struct Cell {
    // A longer number is a greater one.
    auto operator<=>(const Cell& other) const {
      return std::pair(is_number ? text.size() : 0, std::string_view(text)) <=>
             std::pair(other.is_number ? other.text.size() : 0, std::string_view(other.text));
    }

    std::string text;
    bool is_number = false;
  };

  struct Row {
    std::vector<Cell> key;

    // For a histogram, of all its bars.
    s64 total = 0;
    std::map<int, s64> bars;
  };

  // Nothing, if the map is not one. Throws if its key cannot be read.
  static std::optional<Kind> kind_of(const MapAccess& access);
  static Summary read(const MapAccess& access);

  bool is_histogram() const { return kind >= Kind::histogram; }

  std::string name;
  Kind kind = Kind::counter;
  std::vector<std::string> columns;

  // The largest total first.
  std::vector<Row> rows;
};

}  // namespace perflet::hooks
