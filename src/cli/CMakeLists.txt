perflet_library(cli base)

add_executable(perflet main.cpp)
target_link_libraries(perflet PRIVATE cli)
install(TARGETS perflet)
