pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
graft_library(io SOURCES bundle.cpp byte_stream.cpp external_weights.cpp file.cpp mapped_file.cpp model_file.cpp
                         text.cpp zip.cpp
              LINKS Graft::graphdef PkgConfig::Zip Qt6::Core)
