file(GLOB rules CONFIGURE_DEPENDS rules/*.cpp)
graft_library(rewrite
    SOURCES catalog.cpp clamp.cpp driver.cpp fusion.cpp layer.cpp layout.cpp matching.cpp pass_runner.cpp
            patterns.cpp repetition.cpp rewriter.cpp rounding.cpp
            transposes/apply_plan.cpp transposes/handlers.cpp transposes/min_cut.cpp transposes/plan.cpp ${rules}
    LINKS Graft::graph)
target_precompile_headers(graft_rewrite PRIVATE ${GRAFT_STANDARD_HEADERS})
