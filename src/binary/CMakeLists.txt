perflet_library(binary base PkgConfig::libelf)
