
graft_library(summary SOURCES heap.cpp summary.cpp LINKS Graft::graph)
# Calibration spends its time in these loops, and only this level turns them into vector instructions.
target_compile_options(graft_summary PRIVATE $<$<CONFIG:Release>:-O3>)

graft_library(run
    SOURCES entry.cpp frozen_constants.cpp program.cpp runtime.cpp slices.cpp state_fields.cpp
    LINKS Graft::rewrite Graft::io Graft::summary Graft::worker)
target_precompile_headers(graft_run PRIVATE ${GRAFT_STANDARD_HEADERS})

# Only the worker links this, since the library may crash on a model.
graft_library(litert SOURCES litert/api.cpp litert/requests.cpp litert/session.cpp LINKS Graft::summary ${CMAKE_DL_LIBS})
