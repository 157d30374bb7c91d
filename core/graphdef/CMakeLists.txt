find_package(Protobuf REQUIRED)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
    OUTPUT ${generated}/graph.pb.cc ${generated}/graph.pb.h
    COMMAND protobuf::protoc --cpp_out=${generated} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} graph.proto
    DEPENDS graph.proto)
set_source_files_properties(${generated}/graph.pb.cc PROPERTIES COMPILE_OPTIONS -w SKIP_PRECOMPILE_HEADERS ON)

graft_library(graphdef
    SOURCES attributes.cpp census.cpp conversion/arithmetic.cpp conversion/conversion.cpp conversion/draft.cpp
            conversion/fake_quant.cpp conversion/layers.cpp conversion/movement.cpp dialect.cpp encoding.cpp extras.cpp
            flow.cpp lift.cpp lower.cpp op_table.cpp reader.cpp settings.cpp tensors.cpp types.cpp writer.cpp
            ${generated}/graph.pb.cc
    LINKS Graft::tflite protobuf::libprotobuf)
target_include_directories(graft_graphdef SYSTEM PRIVATE ${generated})
target_precompile_headers(graft_graphdef PRIVATE ${GRAFT_STANDARD_HEADERS} <google/protobuf/message.h>)
