graft_library(check
    SOURCES batches.cpp caveats.cpp checker.cpp comparison.cpp deployment.cpp latency.cpp replacements.cpp side.cpp
            step_regions.cpp verdict.cpp
    LINKS Graft::data)
target_precompile_headers(graft_check PRIVATE ${GRAFT_STANDARD_HEADERS})
