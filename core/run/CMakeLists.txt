graft_library(summary SOURCES patches.cpp summary.cpp LINKS Graft::graph)
# Calibration spends its time in these loops, and only this level turns them into vector instructions.
target_compile_options(graft_summary PRIVATE $<$<CONFIG:Release>:-O3>)

graft_library(run SOURCES attribution.cpp backend.cpp entry.cpp runtime.cpp slices.cpp xnnpack_events.cpp
              LINKS Graft::rewrite Graft::io Graft::summary Graft::worker)

# Only the worker links this, since a runtime may crash on a model. It has no Qt, so that it starts quickly.
find_package(nlohmann_json REQUIRED)
graft_library(interpreters SOURCES api.cpp error_log.cpp gpu.cpp interpreter.cpp profiler.cpp serving.cpp
              LINKS Graft::summary nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
