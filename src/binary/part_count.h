#pragma once

#include "base/error.h"

namespace perflet::binary {

// Bounds a walk through the bases and members of a type, which damaged DWARF can put inside itself.
class PartCount {
 public:
  void add() {
    constexpr int most_parts = 1000;
    if (++count_ > most_parts) {
      throw Error("a type contains itself, or more than {} others", most_parts);
    }
  }

 private:
  int count_ = 0;
};

}  // namespace perflet::binary
