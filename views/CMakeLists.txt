# The picture needs no widgets, so the command line can draw it too.
graft_library(scene
    SOURCES scene/box_content.cpp scene/edge_labels.cpp scene/overlay.cpp scene/painter.cpp scene/picture.cpp
            scene/scene.cpp scene/scene_source.cpp scene/text.cpp scene/theme.cpp
    LINKS Graft::layout Graft::rewrite Graft::io Qt6::Gui Qt6::Svg)
target_precompile_headers(graft_scene PRIVATE ${GRAFT_STANDARD_HEADERS} <QPainter> <QPainterPath>)

graft_library(views
    SOURCES canvas.cpp diff_view.cpp graph_view.cpp history_panel.cpp inspector.cpp inspector_pages.cpp
            matches_model.cpp matches_panel.cpp minimap.cpp search_box.cpp style.cpp two_line_delegate.cpp
    LINKS Graft::scene Graft::resources Qt6::Widgets)
set_target_properties(graft_views PROPERTIES AUTOMOC ON)
target_precompile_headers(graft_views PRIVATE ${GRAFT_STANDARD_HEADERS} ${GRAFT_WIDGET_HEADERS})
