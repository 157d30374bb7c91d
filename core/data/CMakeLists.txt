pkg_check_modules(Sndfile REQUIRED IMPORTED_TARGET sndfile)
graft_library(data
    SOURCES arrays.cpp calibration.cpp dataset.cpp npy.cpp pictures.cpp random_inputs.cpp raw.cpp sample_format.cpp
            sample_stream.cpp sound.cpp table.cpp
    LINKS Graft::run PkgConfig::Sndfile Qt6::Gui)
target_precompile_headers(graft_data PRIVATE ${GRAFT_STANDARD_HEADERS})
