#include "probe/library_search.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/dynamic_section.h"

namespace perflet::probe {
namespace {

using binary::DynamicSection;
using binary::ElfFile;
using Folders = std::vector<std::string>;

// Debian's, and then those of other distributions.
const Folders& default_folders() {
  static const Folders folders{"/lib/x86_64-linux-gnu",
                               "/usr/lib/x86_64-linux-gnu",
                               "/lib64",
                               "/usr/lib64",
                               "/lib",
                               "/usr/lib"};
  return folders;
}

// "libc.so.6" is "libc" with a version, and so is an older glibc's "libc-2.31.so".
bool is_version_of(std::string_view file_name, std::string_view name) {
  if (!file_name.starts_with(name)) return false;
  const std::string_view ending = file_name.substr(name.size());
  if (name.contains(".so")) return ending.empty() || ending.starts_with('.');

  const std::string_view release = cut(ending, ".so").first;
  const bool is_numeric = release.find_first_not_of("-.0123456789") == std::string_view::npos;
  return ending.contains(".so") &&
         (release.empty() || (is_numeric && std::ispunct(release[0]) != 0));
}

DynamicSection dynamic_section_of(const std::string& path) {
  try {
    const std::optional<ElfFile> file = ElfFile::open(open_regular_file(path));
    return file ? DynamicSection::of(*file) : DynamicSection();
  } catch (const Error& error) {
    throw error.within(path);
  }
}

// A program's links are followed, but a library's are not.
std::string origin_of(const std::string& path, const DynamicSection& dynamic) {
  std::error_code failure;
  return (dynamic.soname.empty() ? std::filesystem::canonical(path, failure)
                                 : std::filesystem::absolute(path, failure))
      .parent_path();
}

void append_folders(Folders& folders, std::string_view list, const std::string& origin) {
  for (const std::string_view entry : split(list, ":")) {
    std::string& folder = folders.emplace_back(entry);
    for (const std::string_view variable : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(variable)) folder.replace(0, variable.size(), origin);
    }
  }
}

std::optional<std::string> find_in_folders(const Folders& folders, const auto& is_wanted) {
  for (const std::filesystem::path folder : folders) {
    std::vector<std::string> names = list_folder(folder);
    std::erase_if(names, std::not_fn(is_wanted));
    std::ranges::sort(names, [](const std::string& one, const std::string& other) {
      return strverscmp(one.c_str(), other.c_str()) > 0;
    });
    for (const std::string& name : names) {
      if (is_x86_64_elf(folder / name)) return folder / name;
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_library_called(std::string_view file_name, std::string_view name) {
  return is_version_of(file_name, name) || is_version_of(file_name, formatted("lib{}", name));
}

bool is_x86_64_elf(const std::string& path) {
  const std::optional<ElfFile> file = ElfFile::open(open_regular_file(path));
  return file && file->header().e_machine == EM_X86_64 &&
         file->header().e_ident[EI_CLASS] == ELFCLASS64;
}

LibrarySearch::LibrarySearch(std::string program)
    : program_(std::move(program)),
      cache_(parse_linker_cache(bytes_of(try_read_file("/etc/ld.so.cache").value_or("")))) {}

std::optional<std::string> LibrarySearch::find(const std::string& name) const {
  const NameTest is_called = [&](std::string_view file_name) {
    return is_library_called(file_name, name);
  };
  if (auto path = find_among_needed(is_called)) return path;
  return find_first(is_called, program_);
}

std::optional<std::string> LibrarySearch::find_needed(const std::string& soname,
                                                      const std::string& user) const {
  if (soname.contains('/')) return is_x86_64_elf(soname) ? std::optional(soname) : std::nullopt;
  return find_first([&](std::string_view file_name) { return file_name == soname; }, user);
}

// Breadth first, which is the order that they are loaded in.
std::optional<std::string> LibrarySearch::find_among_needed(const NameTest& is_wanted) const {
  std::set<std::string> seen;
  for (std::deque users{program_}; !users.empty(); users.pop_front()) {
    for (const std::string& soname : dynamic_section_of(users.front()).needed) {
      if (!seen.insert(soname).second) continue;
      std::optional<std::string> path = find_needed(soname, users.front());
      if (!path) continue;
      if (is_wanted(std::filesystem::path(soname).filename().string())) return path;
      users.push_back(std::move(*path));
    }
  }
  return std::nullopt;
}

std::optional<std::string> LibrarySearch::find_first(const NameTest& is_wanted,
                                                     const std::string& user) const {
  if (auto path = find_in_folders(folders_before_cache(user), is_wanted)) return path;
  for (const CachedLibrary& library : cache_) {
    if (is_wanted(library.name) && is_x86_64_elf(library.path)) return library.path;
  }
  return find_in_folders(default_folders(), is_wanted);
}

// A program's DT_RPATH serves its libraries too. A DT_RUNPATH serves only its own file, for which
// it cancels every DT_RPATH.
Folders LibrarySearch::folders_before_cache(const std::string& user) const {
  const DynamicSection own = dynamic_section_of(user);
  const DynamicSection inherited = dynamic_section_of(program_);
  const std::string own_origin = origin_of(user, own);
  const std::string program_origin = origin_of(program_, inherited);

  Folders folders;
  if (own.runpath.empty()) {
    append_folders(folders, own.rpath, own_origin);
    if (inherited.runpath.empty()) append_folders(folders, inherited.rpath, program_origin);
  }
  if (const char* list = std::getenv("LD_LIBRARY_PATH")) {
    append_folders(folders, list, program_origin);
  }
  append_folders(folders, own.runpath, own_origin);
  return folders;
}

}  // namespace perflet::probe
