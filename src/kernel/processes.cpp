#include "kernel/processes.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/files.h"
#include "base/format.h"
#include "base/text.h"

namespace perflet::kernel {
namespace {

std::vector<pid_t> ids_in(const std::string& folder) {
  const std::vector<u64> ids = numbered_entries(folder, "");
  return {std::from_range, ids};
}

template <std::integral Integer>
Integer hexadecimal(std::string_view text) {
  return parse_integer<Integer>(text, 16).value_or(0);
}

// "start-end rwxp offset major:minor inode   path"
std::optional<CodeMapping> parse_code_mapping(std::string_view line, Mappings wanted) {
  const auto next_word = [&line] {
    const auto [word, rest] = cut(line, " ");
    line = rest;
    return word;
  };
  const auto [start, end] = cut(next_word(), "-");
  const std::string_view access = next_word();
  const bool is_wanted_data =
      wanted == Mappings::all || (wanted == Mappings::also_of_files && line.contains('/'));
  if (!access.contains('x') && !is_wanted_data) return std::nullopt;

  const std::string_view offset = next_word();
  const auto [major, minor] = cut(next_word(), ":");
  const std::string_view inode = next_word();
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  return CodeMapping{
      .start = hexadecimal<u64>(start),
      .end = hexadecimal<u64>(end),
      .file_offset = hexadecimal<u64>(offset),
      .device_major = hexadecimal<u32>(major),
      .device_minor = hexadecimal<u32>(minor),
      .inode = parse_integer<u64>(inode).value_or(0),
      .protection = (access.contains('x') ? PROT_EXEC : 0U) |
                    (access.contains('r') ? PROT_READ : 0U) |
                    (access.contains('w') ? PROT_WRITE : 0U),
      .shared = access.contains('s'),
      .path = std::string(line),
  };
}

}  // namespace

std::vector<pid_t> all_processes() {
  return ids_in("/proc");
}

std::vector<pid_t> processes_of_user(uid_t uid) {
  std::vector<pid_t> pids = all_processes();
  std::erase_if(pids, [uid](pid_t pid) {
    struct stat status{};
    return stat(formatted("/proc/{}", pid).c_str(), &status) != 0 || status.st_uid != uid;
  });
  return pids;
}

std::vector<pid_t> threads_of(pid_t pid) {
  return ids_in(formatted("/proc/{}/task", pid));
}

std::optional<Thread> find_thread(pid_t tid) {
  // The name in `status` is escaped; the one in `comm` is as records have it.
  const auto status = try_read_file(formatted("/proc/{}/status", tid));
  auto name = try_read_file(formatted("/proc/{}/comm", tid));
  if (!status || !name || name->empty()) return std::nullopt;
  name->pop_back();

  const auto id = [&](std::string_view key) {
    return parse_integer<pid_t>(cut(cut(*status, key).second, "\n").first).value_or(0);
  };
  return Thread{.pid = id("\nTgid:\t"), .tid = tid, .parent = id("\nPPid:\t"), .name = *name};
}

std::vector<CodeMapping> code_mappings_of(pid_t tid, Mappings wanted) {
  return parse_code_mappings(try_read_file(formatted("/proc/{}/maps", tid)).value_or(""), wanted);
}

std::vector<CodeMapping> parse_code_mappings(std::string_view maps, Mappings wanted) {
  std::vector<CodeMapping> mappings;
  for (const std::string_view line : lines(maps)) {
    if (auto mapping = parse_code_mapping(line, wanted)) mappings.push_back(std::move(*mapping));
  }
  return mappings;
}

}  // namespace perflet::kernel
