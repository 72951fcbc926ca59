#include "base/version.h"

namespace perflet {

std::string_view version() {
  return PERFLET_VERSION;
}

}  // namespace perflet
