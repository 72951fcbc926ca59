perflet_library(record scriptlet)
