#include "base/log.h"

#include <cstdio>
#include <vector>

#include "base/text_buffer.h"

namespace perflet::log {
namespace {

Level current_level = Level::normal;
std::vector<std::string> closing_notes;

}  // namespace

void set_level(Level level) {
  current_level = level;
}

bool enabled(Level level) {
  return level <= current_level;
}

void write_line(std::string_view prefix, std::string_view text) {
  const std::string line = formatted("{}{}\n", prefix, escaped(text));
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void add_closing_note(std::string_view text) {
  closing_notes.emplace_back(text);
}

void write_closing_notes() {
  for (const std::string& note : std::exchange(closing_notes, {})) info("note: {}", note);
}

}  // namespace perflet::log
