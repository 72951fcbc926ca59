#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace perflet {

struct User {
  // By name or by number.
  static User find(const std::string& name);

  std::string name;
  std::string home;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
};

// The user who ran perflet through sudo, if that is how it came to be root.
const std::optional<User>& sudo_user();

// While this lives, the calling thread has only the sudo user's rights to files, and what it
// creates is that user's. Without sudo it does nothing.
class AsSudoUser {
 public:
  AsSudoUser();
  AsSudoUser(const AsSudoUser&) = delete;
  AsSudoUser& operator=(const AsSudoUser&) = delete;
  ~AsSudoUser();

 private:
  std::optional<User> before_;
};

}  // namespace perflet
