find_package(Protobuf REQUIRED)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
    OUTPUT ${generated}/graph.pb.cc ${generated}/graph.pb.h
    COMMAND protobuf::protoc --cpp_out=${generated} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} graph.proto
    DEPENDS graph.proto)
set_source_files_properties(${generated}/graph.pb.cc PROPERTIES COMPILE_OPTIONS -w SKIP_PRECOMPILE_HEADERS ON)

file(GLOB sources CONFIGURE_DEPENDS *.cpp conversion/*.cpp)
graft_library(graphdef SOURCES ${sources} LINKS Graft::tflite protobuf::libprotobuf HEADERS <google/protobuf/message.h>)
target_sources(graft_graphdef PRIVATE ${generated}/graph.pb.cc)
target_include_directories(graft_graphdef SYSTEM PRIVATE ${generated})
