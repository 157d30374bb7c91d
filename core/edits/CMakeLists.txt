graft_library(edits LINKS Graft::rewrite)
