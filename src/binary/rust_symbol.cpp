#include "binary/rust_symbol.h"

#include <charconv>

#include "base/error.h"

namespace perflet::binary {
namespace {

constexpr std::string_view base_62 =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

// Follows the grammar as a demangler does, but only counts what it passes.
class Walk {
 public:
  Walk(std::string_view text, size_t budget) : text_(text), budget_(budget) {}

  // A path, a type, or a generic argument. No two start with the same letter.
  void item(int depth) {
    require(++depth <= deepest);
    switch (const char tag = take()) {
      case 'B':
        return follow([&] { item(depth); });
      case 'C':
        return name();
      case 'N':
        take();
        item(depth);
        return name();
      case 'M':
      case 'X':
      case 'Y':
        optional_number('s');
        return items(tag == 'X' ? 3 : 2, depth);
      case 'I':
      case 'T':
        return list(depth);
      case 'A':
        item(depth);
        return constant(depth);
      case 'K':
        return constant(depth);
      case 'L':
        number();
        return;
      case 'F':
        return signature(depth);
      case 'D':
        return traits(depth);
      default:
        if (tag >= 'a' && tag <= 'z') return;
        require(std::string_view("OPQRS").contains(tag));
        optional_number('L');
        return item(depth);
    }
  }

 private:
  static constexpr int deepest = 500;

  static void require(bool holds) {
    if (!holds) throw Error("the symbol cannot be demangled");
  }

  void skip(size_t size) {
    require(size <= text_.size() - at_ && size <= budget_);
    at_ += size;
    budget_ -= size;
  }

  char take() {
    skip(1);
    return text_[at_ - 1];
  }

  bool accept(char wanted) { return text_.substr(at_).starts_with(wanted) && take() == wanted; }

  size_t number() {
    if (accept('_')) return 0;
    size_t value = 0;
    while (!accept('_')) value = value * base_62.size() + base_62.find(take());
    return value + 1;
  }

  size_t optional_number(char tag) { return accept(tag) ? number() : 0; }

  void follow(const auto& visit) {
    const size_t target = number();
    require(target < at_);
    const size_t after = std::exchange(at_, target);
    visit();
    at_ = after;
  }

  void name() {
    optional_number('s');
    accept('u');
    size_t length = 0;
    if (!accept('0')) {
      const char* start = text_.data() + at_;
      skip(std::from_chars(start, text_.end(), length).ptr - start);
    }
    accept('_');
    skip(length);
  }

  void items(int count, int depth) {
    while (count-- > 0) item(depth);
  }

  void list(int depth) {
    while (!accept('E')) item(depth);
  }

  void constant(int depth) {
    require(++depth <= deepest);
    const char tag = take();
    if (tag == 'B') return follow([&] { constant(depth); });
    if (tag != 'p') number();
  }

  // Each lifetime that it binds is printed.
  void binder() {
    const size_t count = optional_number('G');
    require(count <= budget_);
    budget_ -= count;
  }

  void signature(int depth) {
    binder();
    accept('U');
    if (accept('K') && !accept('C')) name();
    list(depth);
    item(depth);
  }

  void traits(int depth) {
    binder();
    while (!accept('E')) {
      item(depth);
      for (; accept('p'); item(depth)) name();
    }
    optional_number('L');
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t budget_;
};

}  // namespace

bool rust_symbol_expands_within(std::string_view symbol, size_t size) try {
  // What follows the path is not printed, and so its references are not followed.
  Walk(symbol.substr(std::string_view("_R").size()), size).item(0);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace perflet::binary
