#pragma once

#include <cstdio>
#include <string_view>

namespace perflet::cli {

// Standard output, which on a terminal goes through the user's pager from the first text on.
class Pager {
 public:
  explicit Pager(bool is_wanted);
  Pager(const Pager&) = delete;
  Pager& operator=(const Pager&) = delete;

  // Waits until the user has left it.
  ~Pager();

  // What comes after the user has left is dropped.
  void write(std::string_view text);

 private:
  const char* command_ = nullptr;
  std::FILE* pipe_ = nullptr;
};

}  // namespace perflet::cli
