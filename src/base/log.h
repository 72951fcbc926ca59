#pragma once

#include <string_view>
#include <utility>

#include "base/format.h"

// Diagnostics, which all go to stderr. Control characters in them are escaped, since names come
// from files and processes that anyone may have made.
namespace perflet::log {

enum class Level { quiet, normal, verbose };

void set_level(Level level);
bool enabled(Level level);
void write_line(std::string_view prefix, std::string_view text);

// Keeps `text` until the command has ended, so that it comes after the results. `-q` hides it.
void add_closing_note(std::string_view text);
void write_closing_notes();

// Something that makes the result less than what was asked for. `-q` does not hide it.
template <class... Args>
void warning(std::format_string<Args...> format, Args&&... args) {
  write_line("warning: ", formatted(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(std::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::normal)) write_line("", formatted(format, std::forward<Args>(args)...));
}

template <class... Args>
void verbose(std::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::verbose)) write_line("", formatted(format, std::forward<Args>(args)...));
}

}  // namespace perflet::log
