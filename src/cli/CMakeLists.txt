perflet_library(cli commandline exports flamegraph inject listing report selftest views)

add_executable(perflet main.cpp)
target_link_libraries(perflet PRIVATE cli)

# The program then runs where GCC 16's libraries are not installed, and starts sooner.
target_link_options(perflet PRIVATE $<$<CONFIG:Release>:-static-libstdc++ -static-libgcc>)
