graft_library(probe LINKS Graft::data Graft::inspect)
