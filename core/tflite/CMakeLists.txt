find_package(FlatBuffers REQUIRED)
find_program(GRAFT_FLATC flatc REQUIRED)
set(schemas ${CMAKE_CURRENT_SOURCE_DIR}/model.fbs ${CMAKE_CURRENT_SOURCE_DIR}/options.fbs
            ${CMAKE_CURRENT_SOURCE_DIR}/metadata.fbs)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(headers ${generated}/model_generated.h ${generated}/options_generated.h ${generated}/model_bfbs_generated.h
            ${generated}/metadata_generated.h)
add_custom_command(
    OUTPUT ${headers}
    COMMAND ${GRAFT_FLATC} --cpp --scoped-enums --binary --schema --bfbs-gen-embed --no-warnings -o ${generated} ${schemas}
    DEPENDS ${schemas})

graft_library(tflite
    SOURCES builder.cpp dialect.cpp extras.cpp inference/arithmetic.cpp inference/graph_shapes.cpp inference/images.cpp
            inference/inference.cpp inference/movement.cpp inference/slices.cpp lift.cpp lower.cpp metadata.cpp
            oddities.cpp op_table.cpp overwrites.cpp reader.cpp reflection.cpp runnable.cpp runtime_versions.cpp
            shape_guesses.cpp stored_shapes.cpp subgraphs.cpp tensor_metadata.cpp trailer.cpp verification.cpp
            versions.cpp
            writer.cpp ${headers}
    LINKS Graft::graph flatbuffers::flatbuffers)
target_include_directories(graft_tflite SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
# Tells the reader where the FlatBuffer ends and appended data begins.
target_compile_definitions(graft_tflite PRIVATE FLATBUFFERS_TRACK_VERIFIER_BUFFER_SIZE)
target_precompile_headers(graft_tflite PRIVATE ${GRAFT_STANDARD_HEADERS})
