perflet_library(cli commandline exports flamegraph inject listing report selftest views)

add_executable(perflet main.cpp)
target_link_libraries(perflet PRIVATE cli)
