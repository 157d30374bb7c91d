add_executable(graft-worker worker/main.cpp)
target_link_libraries(graft-worker PRIVATE Graft::dot Graft::interpreters Graft::worker)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_executable(graft-cli ${commands})
target_link_libraries(graft-cli PRIVATE Graft::inspect Graft::session Graft::scene CLI11::CLI11)
# Optimizing the parser of the command line would take longer than all the rest, and gain nothing.
set_source_files_properties(cli/main.cpp cli/reference.cpp cli/shared_options.cpp
                            PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
target_precompile_headers(graft-cli PRIVATE ${GRAFT_STANDARD_HEADERS} <QJsonArray> <QJsonObject>)

graft_library(window SOURCES window/*.cpp LINKS Graft::views HEADERS ${GRAFT_WIDGET_HEADERS})
set_target_properties(graft_window PROPERTIES AUTOMOC ON)
file(GLOB manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/images/*.png
     ${PROJECT_SOURCE_DIR}/*.md)
qt_add_resources(graft_window manual PREFIX /manual BASE ${PROJECT_SOURCE_DIR} FILES ${manual})

add_executable(graft main.cpp)
target_link_libraries(graft PRIVATE Graft::window)

add_dependencies(graft graft-worker)
add_dependencies(graft-cli graft-worker)
