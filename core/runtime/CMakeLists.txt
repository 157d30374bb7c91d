
graft_library(summary SOURCES heap.cpp summary.cpp LINKS Graft::graph)
# Calibration spends its time in these loops, and only this level turns them into vector instructions.
target_compile_options(graft_summary PRIVATE $<$<CONFIG:Release>:-O3>)

graft_library(runtime
    SOURCES array_file.cpp calibration.cpp checker.cpp comparison.cpp dataset.cpp entry.cpp images.cpp npy.cpp
            program.cpp random_inputs.cpp runtime.cpp slices.cpp state_fields.cpp step_regions.cpp verdict.cpp
    LINKS Graft::rewrite Graft::io Graft::summary Graft::worker  Qt6::Gui)
target_precompile_headers(graft_runtime PRIVATE ${GRAFT_STANDARD_HEADERS})

# Only the worker links this, since the library may crash on a model.
graft_library(litert SOURCES litert/api.cpp litert/requests.cpp litert/session.cpp LINKS Graft::summary ${CMAKE_DL_LIBS})
