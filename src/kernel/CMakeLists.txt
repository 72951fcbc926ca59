perflet_library(kernel perfdata binary PkgConfig::libbpf)
