perflet_library(views stacks PkgConfig::libbpf PkgConfig::libtraceevent)
