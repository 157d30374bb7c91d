# Settings and helpers that every target shares.

# Designated initializers name only the fields that differ from their defaults.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
add_compile_definitions(QT_NO_KEYWORDS GRAFT_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

find_program(GRAFT_MOLD mold)
if(GRAFT_MOLD)
    add_link_options(-fuse-ld=mold)
endif()

# A library that is compiled in one or two batches would not repay its precompiled header.
if(CMAKE_UNITY_BUILD)
    set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

set(GRAFT_STANDARD_HEADERS
    <algorithm> <array> <filesystem> <functional> <map> <memory> <numeric> <optional> <set> <span> <stop_token>
    <string> <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h>)

set(GRAFT_WIDGET_HEADERS <QApplication> <QBoxLayout> <QKeyEvent> <QLabel> <QPainter> <QPainterPath> <QTreeWidget>)

# graft_library(NAME [SOURCES ...] [LINKS ...] [HEADERS ...]) makes the static library graft_NAME, also named
# Graft::NAME. Sources are patterns that reach into subfolders, "*.cpp" unless given. HEADERS are precompiled.
function(graft_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS;HEADERS")
    if(NOT arg_SOURCES)
        set(arg_SOURCES *.cpp)
    endif()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_SOURCES})
    add_library(graft_${name} STATIC ${sources})
    add_library(Graft::${name} ALIAS graft_${name})
    target_link_libraries(graft_${name} PUBLIC ${arg_LINKS})
    target_precompile_headers(graft_${name} PRIVATE ${GRAFT_STANDARD_HEADERS} ${arg_HEADERS})
endfunction()
