graft_library(edits SOURCES conversion.cpp cut.cpp end_types.cpp interface.cpp LINKS Graft::rewrite Graft::graphdef)
target_precompile_headers(graft_edits PRIVATE ${GRAFT_STANDARD_HEADERS})
