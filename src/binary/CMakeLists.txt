perflet_library(binary base PkgConfig::libbpf PkgConfig::libdw PkgConfig::libelf)
target_link_libraries(binary PRIVATE LLVM::Demangle ZLIB::ZLIB PkgConfig::libzstd ${DEFLATE} ${LZMA} ${ZYDIS})
