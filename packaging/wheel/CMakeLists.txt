# What scikit-build-core puts into the wheel. The programs come from the checkout's own build/, so they are built once.
cmake_minimum_required(VERSION 3.25)
project(GraftWheel LANGUAGES NONE)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
add_custom_target(programs ALL ${CMAKE_COMMAND} -E env GRAFT_INSTALL_NOTHING=1 ${root}/packaging/dev build USES_TERMINAL)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
              \"${PROJECT_SOURCE_DIR}/stage\" \"${root}/build\" \"${SKBUILD_PLATLIB_DIR}/graft\" \"${SKBUILD_DATA_DIR}\")")
