cmake_minimum_required(VERSION 3.25)

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the optimized build")
project(Graft VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(CTest)
include(cmake/Graft.cmake)

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Gui Widgets Svg)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc libcgraph)

add_subdirectory(core/graph)
add_subdirectory(core/tflite)
add_subdirectory(core/io)
add_subdirectory(core/rewrite)
add_subdirectory(core/worker)
add_subdirectory(core/layout)
if(BUILD_TESTING)
endif()
