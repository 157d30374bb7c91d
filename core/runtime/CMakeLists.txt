pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
graft_library(runtime
    SOURCES checker.cpp comparison.cpp dataset.cpp npy.cpp random_inputs.cpp runtime.cpp step_regions.cpp verdict.cpp
    LINKS Graft::rewrite Graft::io Graft::worker PkgConfig::Zip)
target_precompile_headers(graft_runtime PRIVATE ${GRAFT_STANDARD_HEADERS})

# Only the worker links this, since the library may crash on a model.
graft_library(litert SOURCES litert/api.cpp litert/session.cpp LINKS Graft::graph ${CMAKE_DL_LIBS})
