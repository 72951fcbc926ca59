perflet_library(perfdata base PkgConfig::libzstd absl::flat_hash_map)
