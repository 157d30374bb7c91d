graft_library(edits
    SOURCES channels_last.cpp conversion.cpp cut.cpp end_types.cpp follow_shapes.cpp input_shape.cpp interface.cpp
            op_edits.cpp rename.cpp
    LINKS Graft::rewrite Graft::graphdef)
target_precompile_headers(graft_edits PRIVATE ${GRAFT_STANDARD_HEADERS})
