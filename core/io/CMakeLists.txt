pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
# Formats build on the first library, and the second knows them all.
graft_library(files SOURCES byte_stream.cpp file.cpp mapped_file.cpp metadata.cpp text.cpp zip.cpp
              LINKS Graft::graph PkgConfig::Zip Qt6::Core)
list(TRANSFORM GRAFT_FORMATS PREPEND Graft:: OUTPUT_VARIABLE formats)
graft_library(io SOURCES bundle.cpp format.cpp model_file.cpp LINKS ${formats})
