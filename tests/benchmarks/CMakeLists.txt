add_executable(graft-layout-benchmark layout_benchmark.cpp)
target_link_libraries(graft-layout-benchmark PRIVATE Graft::scene Graft::test_support)
add_dependencies(graft-layout-benchmark graft-worker)

add_executable(graft-large-model-benchmark large_model_benchmark.cpp)
target_link_libraries(graft-large-model-benchmark PRIVATE Graft::io Graft::test_support)
add_dependencies(graft-large-model-benchmark graft graft-cli graft-worker)

add_executable(graft-window-benchmark window_benchmark.cpp)
target_link_libraries(graft-window-benchmark PRIVATE Graft::window Graft::test_support)
add_dependencies(graft-window-benchmark graft graft-cli graft-worker)
