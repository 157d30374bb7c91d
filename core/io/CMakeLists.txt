graft_library(io SOURCES file.cpp model_file.cpp LINKS Graft::tflite Qt6::Core)
