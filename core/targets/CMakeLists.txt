graft_library(targets SOURCES cpu.cpp gpu.cpp micro.cpp target.cpp LINKS Graft::rewrite Graft::tflite)
target_precompile_headers(graft_targets PRIVATE ${GRAFT_STANDARD_HEADERS})
