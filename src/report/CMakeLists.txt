perflet_library(report views)
