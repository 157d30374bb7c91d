graft_library(graph LINKS fmt::fmt)
