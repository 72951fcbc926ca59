perflet_library(probe kernel binary)
