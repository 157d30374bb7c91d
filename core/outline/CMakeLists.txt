graft_library(outline LINKS Graft::inspect)
