file(GLOB rules CONFIGURE_DEPENDS rules/*.cpp)
graft_library(rewrite
    SOURCES catalog.cpp clamp.cpp driver.cpp repetition.cpp rounding.cpp ${rules}
    LINKS Graft::graph)
target_precompile_headers(graft_rewrite PRIVATE ${GRAFT_STANDARD_HEADERS})
