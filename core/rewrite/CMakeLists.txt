graft_library(rewrite LINKS Graft::graph)
