perflet_library(exports profiles)
