add_executable(graft-worker worker/main.cpp)
target_link_libraries(graft-worker PRIVATE Graft::dot Graft::litert Graft::worker)

add_executable(graft-cli
    cli/compare_commands.cpp cli/edit_command.cpp cli/inspect_commands.cpp cli/job.cpp cli/main.cpp
    cli/optimize_commands.cpp cli/output.cpp cli/quantize_command.cpp cli/write_commands.cpp)
target_link_libraries(graft-cli PRIVATE Graft::inspect Graft::session Graft::scene CLI11::CLI11)
# Optimizing the parser of the command line would take longer than all the rest, and gain nothing.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON
                                                    SKIP_UNITY_BUILD_INCLUSION ON)
target_precompile_headers(graft-cli PRIVATE ${GRAFT_STANDARD_HEADERS} <QJsonArray> <QJsonObject>)

graft_library(window
    SOURCES window/actions.cpp window/checks.cpp window/diff_presenter.cpp window/document.cpp window/edit_commands.cpp
            window/exporter.cpp window/file_commands.cpp window/graph_presenter.cpp window/history_rows.cpp
            window/job_lane.cpp window/main_window.cpp window/progress_status.cpp window/recovery.cpp
            window/reports.cpp window/sample_format_fields.cpp window/setting_dialogs.cpp window/settings.cpp
            window/source_watcher.cpp
    LINKS Graft::session Graft::views)
set_target_properties(graft_window PROPERTIES AUTOMOC ON)
target_precompile_headers(graft_window PRIVATE ${GRAFT_STANDARD_HEADERS} ${GRAFT_WIDGET_HEADERS})

add_executable(graft window/main.cpp)
target_link_libraries(graft PRIVATE Graft::window)

add_dependencies(graft graft-worker)
add_dependencies(graft-cli graft-worker)
