# The picture needs no widgets, so the command line can draw it too.
graft_library(scene SOURCES scene/*.cpp LINKS Graft::layout Graft::rewrite Graft::io Qt6::Gui Qt6::Svg
              HEADERS <QPainter> <QPainterPath>)

graft_library(views SOURCES canvas/*.cpp dialogs/*.cpp panels/*.cpp reports/*.cpp focus_ring.cpp job_lane.cpp style.cpp
              LINKS Graft::inspect Graft::session Graft::scene Graft::resources Qt6::Widgets
              HEADERS ${GRAFT_WIDGET_HEADERS})
set_target_properties(graft_views PROPERTIES AUTOMOC ON)
