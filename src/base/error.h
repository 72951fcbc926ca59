#pragma once

#include <cerrno>
#include <cstring>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "base/format.h"

namespace perflet {

// The one way to fail. The first line says what was being done, to what, and why it failed;
// each note adds a detail or something to try:
//
//   throw Error("unknown event `{}`", name).note("did you mean `{}`?", nearest);
class Error : public std::exception {
 public:
  template <class... Args>
  explicit Error(std::format_string<Args...> format, Args&&... args)
      : text_(formatted(format, std::forward<Args>(args)...)) {}

  // A mistake on the command line, for which the exit status is 2.
  template <class... Args>
  static Error usage(std::format_string<Args...> format, Args&&... args) {
    Error error(format, std::forward<Args>(args)...);
    error.exit_status_ = 2;
    return error;
  }

  // A failed system call: the message ends with the meaning of `errno`.
  template <class... Args>
  static Error system(std::format_string<Args...> format, Args&&... args) {
    const int number = errno;
    Error error("{}: {}", formatted(format, std::forward<Args>(args)...), std::strerror(number));
    error.from_system_ = true;
    return error;
  }

  // Something that this machine or this user lacks, as opposed to something that is broken.
  Error unavailable() && {
    unavailable_ = true;
    return std::move(*this);
  }

  // Adds indented lines. An empty note adds nothing.
  template <class... Args>
  Error note(std::format_string<Args...> format, Args&&... args) && {
    append_note(formatted(format, std::forward<Args>(args)...));
    return std::move(*this);
  }

  // The same error, with the file or task that it is about in front.
  Error within(std::string_view context) const;

  // An error of the same sort, that says `what` and has this one as its note.
  Error as_cause_of(std::string what) const;

  const char* what() const noexcept override { return text_.c_str(); }
  int exit_status() const { return exit_status_; }
  bool is_from_system() const { return from_system_; }
  bool is_unavailable() const { return unavailable_; }

 private:
  void append_note(std::string_view note);

  std::string text_;
  int exit_status_ = 1;
  bool from_system_ = false;
  bool unavailable_ = false;
};

}  // namespace perflet
