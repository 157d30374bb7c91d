graft_library(layout
    SOURCES cuts.cpp detours.cpp engine.cpp frames.cpp plain_layers.cpp ranks.cpp solver.cpp stitcher.cpp stubs.cpp
    LINKS Graft::worker)

# Linking the one plugin spares the worker from loading all the others, and their fonts.
pkg_get_variable(graphviz_libdir libgvc libdir)
find_library(GRAFT_DOT_PLUGIN gvplugin_dot_layout PATHS ${graphviz_libdir}/graphviz REQUIRED)
graft_library(dot SOURCES dot.cpp LINKS Graft::graph PkgConfig::Graphviz ${GRAFT_DOT_PLUGIN})
