#include "base/log.h"

#include <cstdio>

#include "base/text_buffer.h"

namespace perflet::log {
namespace {

Level current_level = Level::normal;

}  // namespace

void set_level(Level level) {
  current_level = level;
}

bool enabled(Level level) {
  return level <= current_level;
}

void write_line(std::string_view prefix, std::string_view text) {
  const std::string line = fmt::format("{}{}\n", prefix, escaped(text));
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace perflet::log
