perflet_library(listing probe)
