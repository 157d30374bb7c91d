graft_library(resources SOURCES sample.cpp LINKS Graft::tflite Qt6::Core)
file(GLOB icons CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} icons/*.svg)
qt_add_resources(graft_resources resources PREFIX / FILES style.qss ${icons})
