graft_library(notation LINKS Graft::rewrite)
