find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

foreach(library libbpf libelf libtraceevent libxxhash libzstd)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

if(BUILD_TESTING)
  enable_testing()
  find_package(GTest REQUIRED)
  find_library(RAPIDCHECK rapidcheck REQUIRED)
endif()
