find_package(Qt6 REQUIRED COMPONENTS Test)

add_compile_definitions(GRAFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
graft_library(test_support SOURCES support/*.cpp LINKS Graft::session Graft::resources Qt6::Test)

graft_library(exercise SOURCES fuzz/exercise.cpp LINKS Graft::outline Graft::session)
add_library(fuzzer_entry OBJECT fuzz/fuzzer.cpp)
if(GRAFT_FUZZ)
    add_executable(graft-fuzzer $<TARGET_OBJECTS:fuzzer_entry>)
    target_link_libraries(graft-fuzzer PRIVATE Graft::exercise -fsanitize=fuzzer)
endif()

# The tests and the samples of the rules register themselves, so a suite links all of these objects.
file(GLOB rule_tests CONFIGURE_DEPENDS rules/*.cpp)
add_library(rule_tests OBJECT ${rule_tests})
target_link_libraries(rule_tests PRIVATE Graft::test_support)
target_compile_options(rule_tests PRIVATE -O0)
set_target_properties(rule_tests PROPERTIES AUTOMOC ON)

add_custom_target(core_suites)
add_custom_target(window_suites)

# Suites come in two kinds, so that those of the core link no widgets. Each kind shares one precompiled header.
function(graft_suites kind)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SUITES;LINKS;HEADERS")
    list(GET arg_SUITES 0 first)
    cmake_path(GET first FILENAME first)
    # Never built: clang-tidy reads the suites in these batches, where each main function gets another name.
    add_library(${kind}_suites_for_lint OBJECT EXCLUDE_FROM_ALL)
    target_link_libraries(${kind}_suites_for_lint PRIVATE Graft::test_support ${arg_LINKS})
    target_compile_definitions(${kind}_suites_for_lint PRIVATE main=GRAFT_SUITE)
    set_target_properties(${kind}_suites_for_lint PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 9
                                                             UNITY_BUILD_UNIQUE_ID GRAFT_SUITE)
    foreach(path IN LISTS arg_SUITES)
        cmake_path(GET path FILENAME name)
        add_executable(${name}_test ${path}_test.cpp)
        target_link_libraries(${name}_test PRIVATE Graft::test_support ${arg_LINKS})
        target_sources(${kind}_suites_for_lint PRIVATE ${path}_test.cpp)
        target_include_directories(${kind}_suites_for_lint SYSTEM
                                   PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}_test_autogen/include)
        # Optimizing the suites themselves would only slow the build down.
        target_compile_options(${name}_test PRIVATE -O0)
        # Their header pays even in a build where a library's would be used only once.
        set_target_properties(${name}_test PROPERTIES AUTOMOC ON DISABLE_PRECOMPILE_HEADERS OFF)
        add_dependencies(${name}_test graft-worker)
        if(name STREQUAL first)
            target_precompile_headers(${name}_test PRIVATE ${GRAFT_STANDARD_HEADERS} <QTest> ${arg_HEADERS})
        else()
            target_precompile_headers(${name}_test REUSE_FROM ${first}_test)
        endif()
        # The suites of the programs need those built, and with them the widgets.
        set(label ${kind})
        if(kind STREQUAL core AND path MATCHES ^app/)
            set(label programs)
        else()
            add_dependencies(${kind}_suites ${name}_test)
        endif()
        # After an uncaught exception, Qt's handler reports the abort over and over, without end.
        add_test(NAME ${name} COMMAND ${name}_test -nocrashhandler)
        set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 600
                             ENVIRONMENT "QT_QPA_PLATFORM=offscreen")
    endforeach()
endfunction()

graft_suites(core
    SUITES core/graph/graph core/tflite/tflite core/io/model_file core/io/limits core/io/large_model
           core/layout/layout core/worker/worker
           core/rewrite/driver core/rewrite/rules core/rewrite/property core/tflite/op_names core/tflite/targets
           core/check/checker core/data/dataset core/graphdef/graphdef core/graphdef/graphdef_rules
           core/graphdef/conversion core/onnx/onnx core/onnx/onnx_conversion core/quantize/quantize core/quantize/integer_ops core/edits/edits
           core/inspect/inspect core/outline/outline core/probe/probe core/session/recipe core/session/guards core/session/random_steps core/session/stepping_core
           core/data/sample_files core/quantize/signal core/quantize/precision core/notation/notation core/edits/surgery
           app/cli app/manual fuzz/found_inputs
    LINKS Graft::layout Graft::session Graft::outline Graft::probe Graft::exercise)
graft_suites(window SUITES views/scene views/job_lane app/window app/editing app/random_actions app/adversity app/lost_work
    app/workspace app/stepping app/frame app/folding app/running app/surgery_window
    LINKS Graft::window HEADERS ${GRAFT_WIDGET_HEADERS})
foreach(suite IN ITEMS precision rules property driver tflite recipe random_steps stepping_core outline)
    target_link_libraries(${suite}_test PRIVATE rule_tests)
endforeach()
add_dependencies(cli_test graft-cli graft)
add_dependencies(manual_test graft-cli)
add_dependencies(editing_test graft-cli)
add_dependencies(adversity_test graft-cli)

# Only so that it is linted, and kept free of warnings. packaging/installed.sh builds it as a user would.
add_library(own_rule OBJECT ${PROJECT_SOURCE_DIR}/examples/own_rule/own_rule.cpp)
target_link_libraries(own_rule PRIVATE Graft::io Graft::rewrite)
target_compile_options(own_rule PRIVATE -O0)

add_subdirectory(benchmarks)
add_subdirectory(threads)

if(GRAFT_CHECK_HEADERS)
    file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ../app/*.h ../core/*.h ../views/*.h *.h)
    add_library(headers_alone OBJECT)
    target_link_libraries(headers_alone PRIVATE Graft::window Graft::test_support)
    foreach(header IN LISTS headers)
        file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include \"${header}\"\n")
        target_sources(headers_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp)
    endforeach()
endif()
