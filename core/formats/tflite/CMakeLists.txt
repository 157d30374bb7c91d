find_package(FlatBuffers REQUIRED)
find_program(GRAFT_FLATC flatc REQUIRED)
file(GLOB schemas file/*.fbs)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(headers ${generated}/model_generated.h ${generated}/options_generated.h ${generated}/model_bfbs_generated.h
            ${generated}/metadata_generated.h)
add_custom_command(
    OUTPUT ${headers}
    COMMAND ${GRAFT_FLATC} --cpp --scoped-enums --binary --schema --bfbs-gen-embed --no-warnings -o ${generated} ${schemas}
    DEPENDS ${schemas})

graft_library(tflite SOURCES conversion/*.cpp file/*.cpp micro/*.cpp ops/*.cpp format.cpp LINKS Graft::files flatbuffers::flatbuffers)
target_sources(graft_tflite PRIVATE ${headers})
target_include_directories(graft_tflite SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
# Tells the reader where the FlatBuffer ends and appended data begins.
target_compile_definitions(graft_tflite PRIVATE FLATBUFFERS_TRACK_VERIFIER_BUFFER_SIZE)

graft_library(targets SOURCES targets/*.cpp LINKS Graft::rewrite Graft::tflite)
find_package(Eigen3 REQUIRED NO_MODULE)
graft_library(quantize SOURCES quantize/*.cpp LINKS Graft::edits Graft::probe)
target_link_libraries(graft_quantize PRIVATE Eigen3::Eigen)
