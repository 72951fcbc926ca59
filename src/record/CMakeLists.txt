perflet_library(record hooks)
