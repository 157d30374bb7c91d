graft_library(inspect SOURCES alignment.cpp attachments.cpp constant_view.cpp costs.cpp file_diff.cpp reach.cpp
              LINKS Graft::io Graft::rewrite)
target_precompile_headers(graft_inspect PRIVATE ${GRAFT_STANDARD_HEADERS})
