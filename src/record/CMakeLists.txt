perflet_library(record hooks inject views)
