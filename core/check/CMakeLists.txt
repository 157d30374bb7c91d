graft_library(check LINKS Graft::data Graft::probe)
