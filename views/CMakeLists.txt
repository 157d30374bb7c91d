# The picture needs no widgets, so the command line can draw it too.
graft_library(scene
    SOURCES scene/box_content.cpp scene/edge_labels.cpp scene/miniature.cpp scene/overlay.cpp scene/overview.cpp
            scene/painter.cpp scene/picture.cpp scene/scene.cpp scene/scene_source.cpp scene/text.cpp scene/theme.cpp
    LINKS Graft::layout Graft::rewrite Graft::io Qt6::Gui Qt6::Svg)
target_precompile_headers(graft_scene PRIVATE ${GRAFT_STANDARD_HEADERS} <QPainter> <QPainterPath>)

graft_library(views
    SOURCES canvas.cpp diff_view.cpp focus_ring.cpp form_dialog.cpp graph_view.cpp histogram_view.cpp
            history_panel.cpp inspector.cpp
            inspector_pages.cpp matches_model.cpp matches_panel.cpp minimap.cpp op_table.cpp reports/costs_page.cpp
            reports/files_page.cpp reports/problems_page.cpp reports/quantization_page.cpp reports/report_page.cpp
            reports/values_page.cpp search_box.cpp search_query.cpp style.cpp two_line_delegate.cpp
    LINKS Graft::inspect Graft::quantize Graft::scene Graft::resources Qt6::Widgets)
set_target_properties(graft_views PROPERTIES AUTOMOC ON)
target_precompile_headers(graft_views PRIVATE ${GRAFT_STANDARD_HEADERS} ${GRAFT_WIDGET_HEADERS})
