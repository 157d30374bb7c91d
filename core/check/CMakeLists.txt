graft_library(check LINKS Graft::data)
