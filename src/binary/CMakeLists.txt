perflet_library(binary base PkgConfig::libelf)
target_link_libraries(binary PRIVATE LLVM::Demangle)
