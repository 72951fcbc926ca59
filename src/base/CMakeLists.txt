perflet_library(base Threads::Threads tsl::robin_map PkgConfig::libxxhash)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS PERFLET_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)
