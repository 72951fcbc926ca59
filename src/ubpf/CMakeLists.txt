perflet_library(ubpf base)
