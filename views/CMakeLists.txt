find_package(PNG REQUIRED)
# Pictures and the report need no widgets, so the command line can make them too.
graft_library(scene SOURCES scene/*.cpp page/*.cpp LINKS Graft::layout Graft::outline Graft::probe Graft::session Qt6::Gui PNG::PNG
              HEADERS <QPainter> <QPainterPath>)

graft_library(views SOURCES canvas/*.cpp dialogs/*.cpp panels/*.cpp reports/*.cpp focus_ring.cpp job_lane.cpp style.cpp
              LINKS Graft::scene Graft::resources Qt6::Svg Qt6::Widgets
              HEADERS ${GRAFT_WIDGET_HEADERS})
set_target_properties(graft_views PROPERTIES AUTOMOC ON)
