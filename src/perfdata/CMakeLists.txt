perflet_library(perfdata base PkgConfig::libzstd)
