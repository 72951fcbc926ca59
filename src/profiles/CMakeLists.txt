perflet_library(profiles stacks ZLIB::ZLIB)
