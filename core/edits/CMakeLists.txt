graft_library(edits LINKS Graft::catalog)
