#include "commandline/command.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace perflet::commandline {

std::string Command::usage() const {
  return std::string(trim(formatted("perflet {} [OPTIONS] {}", name, operands)));
}

std::vector<Command::Section> Command::sections() const {
  std::vector<Section> all;
  for (const Option& option : options) {
    const std::string_view heading = option.heading.empty() ? "Options" : option.heading;
    auto section = std::ranges::find(all, heading, &Section::heading);
    if (section == all.end()) section = all.insert(section, {heading});
    section->options.push_back(&option);
  }
  return all;
}

const Command& Program::find(std::string_view name) const {
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;

  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.push_back(command.name);
  throw Error::usage("there is no command `{}`", name)
      .note("{}", suggest(name, names))
      .note("`perflet --help` lists the commands");
}

void add(std::vector<Option>& options, std::string_view heading, std::vector<Option> more) {
  for (Option& option : more) {
    if (option.heading.empty()) option.heading = heading;
    options.push_back(std::move(option));
  }
}

}  // namespace perflet::commandline
