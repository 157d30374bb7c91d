# The component "programs" is what the Debian package holds; "core" is the CMake package.

include(CMakePackageConfigHelpers)

# Graphviz keeps its layout plugin in a folder that the loader does not search. A path that changes on installing would be
# padded with empty entries, and those load libraries from the working directory.
cmake_path(GET GRAFT_DOT_PLUGIN PARENT_PATH plugin_folder)
set_target_properties(graft-worker PROPERTIES INSTALL_RPATH ${plugin_folder})
set_target_properties(graft graft-cli graft-worker PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

# The programs find the worker beside them and the runtimes in ../lib/graft, so these folders are fixed.
install(TARGETS graft graft-cli graft-worker DESTINATION bin COMPONENT programs)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/graft DESTINATION lib COMPONENT programs)
install(FILES README.md CHANGELOG.md DEVELOPERS.md LICENSE NOTICE.md DESTINATION share/doc/graft COMPONENT programs)
install(DIRECTORY docs DESTINATION share/doc/graft COMPONENT programs)
install(FILES resources/icons/graft.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT programs)
install(FILES packaging/linux/graft.desktop DESTINATION share/applications COMPONENT programs)
install(FILES packaging/linux/graft-mime.xml DESTINATION share/mime/packages RENAME graft.xml COMPONENT programs)
install(FILES packaging/linux/app.graft.graft.metainfo.xml DESTINATION share/metainfo COMPONENT programs)
install(FILES packaging/linux/graft.1 DESTINATION share/man/man1 COMPONENT programs)

# Installs what graft-cli prints for the further arguments.
function(graft_install_printed name folder)
    set(file ${PROJECT_BINARY_DIR}/printed/${name})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/printed)
    list(JOIN ARGN " " words)
    install(CODE "execute_process(COMMAND \"$<TARGET_FILE:graft-cli>\" ${words} OUTPUT_FILE \"${file}\"
                                  COMMAND_ERROR_IS_FATAL ANY)" COMPONENT programs)
    install(FILES ${file} DESTINATION ${folder} COMPONENT programs)
endfunction()
graft_install_printed(graft-cli.1 share/man/man1 manual)
graft_install_printed(graft-cli share/bash-completion/completions completion bash)
graft_install_printed(graft-cli.fish share/fish/vendor_completions.d completion fish)

foreach(name IN ITEMS graph files ${GRAFT_FORMATS} io rewrite notation)
    set_target_properties(graft_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS graft_${name} EXPORT GraftTargets ARCHIVE DESTINATION lib COMPONENT core
            INCLUDES DESTINATION include/graft)
endforeach()
target_compile_features(graft_graph INTERFACE cxx_std_20)
# Only what the author of a rule needs.
set(graph_headers attributes.h buffer.h constant.h diagnostic.h dialect.h edit.h error.h graph.h ids.h model.h native.h
    new_op.h node.h op.h parts.h scales.h shape_inference.h shared_table.h tensor.h tensor_type.h value.h)
set(io_headers file.h model_file.h)
set(rewrite_headers driver.h patterns.h rewriter.h rule.h)
foreach(folder IN ITEMS graph io rewrite)
    list(TRANSFORM ${folder}_headers PREPEND core/${folder}/)
    install(FILES ${${folder}_headers} DESTINATION include/graft/core/${folder} COMPONENT core)
endforeach()
install(EXPORT GraftTargets NAMESPACE Graft:: DESTINATION lib/cmake/Graft COMPONENT core)
write_basic_package_version_file(GraftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/GraftConfig.cmake ${PROJECT_BINARY_DIR}/GraftConfigVersion.cmake DESTINATION lib/cmake/Graft
        COMPONENT core)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME graft)
set(CPACK_PACKAGE_CONTACT "The Graft maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Editor for neural-network graphs")
set(CPACK_PACKAGE_DESCRIPTION "Graft draws, rewrites, converts and quantizes LiteRT models, ONNX models and frozen
TensorFlow graphs, and checks each step on the real runtime.")
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} Graft programs /)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Plugins and fonts are loaded while it runs, so the linker does not know of them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, qt6-image-formats-plugins, fonts-inter, fonts-dejavu-core")
# For Run on the GPU.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libvulkan1)
include(CPack)
