graft_library(io SOURCES file.cpp model_file.cpp text.cpp LINKS Graft::graphdef Qt6::Core)
