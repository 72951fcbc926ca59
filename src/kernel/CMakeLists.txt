perflet_library(kernel perfdata PkgConfig::libbpf)
