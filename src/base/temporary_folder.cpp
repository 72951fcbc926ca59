#include "base/temporary_folder.h"

#include <cstdlib>

#include "base/error.h"

namespace perflet {

TemporaryFolder::TemporaryFolder() {
  // Not $TMPDIR, which under sudo can name a folder whose owner could swap this one for another.
  std::string name = "/tmp/perflet-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error::system("cannot create a folder in /tmp");
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace perflet
