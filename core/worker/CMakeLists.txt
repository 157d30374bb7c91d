graft_library(worker SOURCES channel.cpp worker_process.cpp LINKS Graft::graph)
