#include "base/user.h"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace perflet {
namespace {

User user_from(const passwd& entry) {
  User user{.name = entry.pw_name, .home = entry.pw_dir, .uid = entry.pw_uid, .gid = entry.pw_gid};
  int count = 0;
  getgrouplist(entry.pw_name, entry.pw_gid, nullptr, &count);
  user.groups.resize(count);
  getgrouplist(entry.pw_name, entry.pw_gid, user.groups.data(), &count);
  return user;
}

std::optional<u32> id_from_environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? parse_integer<u32>(value) : std::nullopt;
}

std::optional<User> find_sudo_user() {
  const auto uid = id_from_environment("SUDO_UID");
  if (geteuid() != 0 || uid.value_or(0) == 0) return std::nullopt;

  const passwd* entry = getpwuid(*uid);
  User user = entry != nullptr ? user_from(*entry) : User{.uid = *uid, .gid = *uid};
  user.gid = id_from_environment("SUDO_GID").value_or(user.gid);
  return user;
}

User file_identity() {
  // An invalid id changes nothing and returns the one in force.
  User user{.uid = static_cast<uid_t>(setfsuid(-1)), .gid = static_cast<gid_t>(setfsgid(-1))};
  user.groups.resize(getgroups(0, nullptr));
  user.groups.resize(getgroups(static_cast<int>(user.groups.size()), user.groups.data()));
  return user;
}

void set_file_identity(const User& user) {
  // libc's setgroups() would change every thread.
  syscall(SYS_setgroups, user.groups.size(), user.groups.data());
  setfsgid(user.gid);
  setfsuid(user.uid);
}

}  // namespace

User User::find(const std::string& name) {
  if (const passwd* entry = getpwnam(name.c_str())) return user_from(*entry);

  const auto uid = parse_integer<uid_t>(name);
  const passwd* entry = uid ? getpwuid(*uid) : nullptr;
  if (entry == nullptr) throw Error("there is no user `{}`", name);
  return user_from(*entry);
}

const std::optional<User>& sudo_user() {
  static const std::optional<User> user = find_sudo_user();
  return user;
}

AsSudoUser::AsSudoUser() {
  if (!sudo_user()) return;
  before_ = file_identity();
  set_file_identity(*sudo_user());
}

AsSudoUser::~AsSudoUser() {
  const int failure = errno;
  if (before_) set_file_identity(*before_);
  errno = failure;
}

}  // namespace perflet
