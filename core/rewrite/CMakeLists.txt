file(GLOB framework CONFIGURE_DEPENDS *.cpp transposes/*.cpp)
list(FILTER framework EXCLUDE REGEX /catalog.cpp$)
graft_library(rewrite SOURCES ${framework} LINKS Graft::graph)

# A rule that knows one format lies in that format's folder.
file(GLOB format_rules CONFIGURE_DEPENDS ../formats/*/rules/*.cpp)
graft_library(catalog SOURCES catalog.cpp rules/*.cpp ${format_rules} LINKS Graft::notation Graft::targets Graft::io)
