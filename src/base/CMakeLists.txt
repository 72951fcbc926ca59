perflet_library(base Threads::Threads tsl::robin_map PkgConfig::libxxhash)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS PERFLET_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)

# A release runs where GCC 16's libraries are not installed, and starts sooner for it.
# Of libgcc, only the arithmetic is static. glibc loads the shared unwinder for its own frames,
# such as those of std::call_once, and an exception that meets two unwinders aborts.
target_link_options(base INTERFACE $<$<CONFIG:Release>:-static-libstdc++>)
target_link_libraries(base INTERFACE $<$<CONFIG:Release>:-lgcc>)
