graft_library(quantize
    SOURCES constraints.cpp errors.cpp fragile.cpp groups.cpp hazards.cpp integer_graph.cpp layers.cpp numbers.cpp
            options.cpp plan.cpp preparation.cpp quantizer.cpp ranges.cpp recurrent.cpp report.cpp rescue.cpp
            weights_only.cpp
    LINKS Graft::edits Graft::data)
target_precompile_headers(graft_quantize PRIVATE ${GRAFT_STANDARD_HEADERS})
