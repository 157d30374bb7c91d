graft_library(inspect LINKS Graft::io Graft::rewrite)
