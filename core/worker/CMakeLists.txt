graft_library(worker LINKS Graft::graph)
