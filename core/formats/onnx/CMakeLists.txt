find_package(Protobuf REQUIRED)
graft_library(onnx SOURCES file/*.cpp ops/*.cpp conversion/*.cpp format.cpp LINKS Graft::tflite Graft::notation protobuf::libprotobuf)
