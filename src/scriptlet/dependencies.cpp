#include "scriptlet/dependencies.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "base/files.h"
#include "base/text.h"
#include "scriptlet/digest.h"

namespace perflet::scriptlet {
namespace {

using Paths = std::set<std::string, std::less<>>;

void add_tested_names(std::string_view source, Paths& names) {
  while (!(source = cut(source, "__has_include").second).empty()) {
    const auto parts = split(cut(cut(source, "(").second, ")").first, "<>\"");
    for (const std::string_view part : parts) {
      if (!trim(part).empty()) names.emplace(part);
    }
  }
}

std::string folder_of(const std::string& file) {
  const size_t slash = file.rfind('/');
  return slash == std::string::npos ? "." : file.substr(0, slash);
}

}  // namespace

std::vector<std::string> parse_make_rule(std::string_view rule) {
  std::vector<std::string> files(1);
  for (rule = cut(rule, ": ").second; !rule.empty(); rule.remove_prefix(1)) {
    if (rule.starts_with("\\ ") || rule.starts_with("\\#") || rule.starts_with("$$")) {
      rule.remove_prefix(1);
      files.back() += rule[0];
    } else if (rule[0] == ' ' || rule[0] == '\n' || rule.starts_with("\\\n")) {
      files.emplace_back();
    } else {
      files.back() += rule[0];
    }
  }
  std::erase(files, "");
  return files;
}

std::vector<std::string> include_folders(std::span<const std::string> flags) {
  constexpr std::array<std::string_view, 6> options{
      "-I", "-iquote", "-isystem", "-idirafter", "--include-directory=", "--include-directory"};

  std::vector<std::string> folders;
  for (size_t i = 0; i < flags.size(); ++i) {
    const auto* option = std::ranges::find_if(
        options, [&](std::string_view prefix) { return flags[i].starts_with(prefix); });
    if (option == options.end()) continue;

    const bool separate = flags[i] == *option && i + 1 < flags.size();
    folders.push_back(separate ? flags[++i] : flags[i].substr(option->size()));
  }
  return folders;
}

std::optional<std::string> fingerprint(std::span<const std::string> files,
                                       std::span<const std::string> include_folders) {
  std::string facts;
  Paths folders(include_folders.begin(), include_folders.end());
  Paths names;
  for (const std::string& file : files) {
    const auto content = try_read_file(file);
    if (!content) return std::nullopt;
    facts += digest(*content);
    add_tested_names(*content, names);
    // A quoted name is first looked for beside the file that includes it.
    folders.insert(folder_of(file));
  }

  // Every spelling by which one of the files can have been found.
  for (const std::string& folder : folders) {
    const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
    for (const std::string& file : files) {
      if (file.starts_with(prefix)) names.insert(file.substr(prefix.size()));
    }
  }
  for (const std::string& folder : folders) {
    for (const std::string& name : names) {
      facts += access((folder + '/').append(name).c_str(), F_OK) == 0 ? '1' : '0';
    }
  }
  return digest(facts);
}

bool any_changed_since(std::span<const std::string> files, timespec moment) {
  return std::ranges::any_of(files, [&](const std::string& file) {
    struct stat status{};
    return stat(file.c_str(), &status) != 0 ||
           std::tie(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >=
               std::tie(moment.tv_sec, moment.tv_nsec);
  });
}

}  // namespace perflet::scriptlet
