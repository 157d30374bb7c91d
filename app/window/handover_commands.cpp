#include "app/window/handover_commands.h"

#include "views/canvas/canvas.h"
#include "views/page/report_file.h"
#include "views/scene/change_picture.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QImage>
#include <QMimeData>

namespace graft {
namespace {

/// The selected boxes, with the rest of a chosen match or change that they are part of.
QRectF selectedArea(const Canvas& canvas)
{
    const Scene& scene = *canvas.scene();
    const std::vector<std::size_t> selected = canvas.selectedBoxes();
    QRectF area;
    for (const std::size_t box : selected)
        area |= scene.boxes[box].rect;
    QRectF chosen;
    for (const auto& [box, marks] : canvas.overlay().marks) {
        if (std::ranges::any_of(marks, &Mark::isChosen))
            chosen |= scene.boxes[box].rect;
    }
    if (selected.empty() || (selected.size() == 1 && chosen.contains(area)))
        area = chosen;
    return area.isNull() ? area : area.adjusted(-110, -34, 110, 30);
}

} // namespace

HandoverCommands::HandoverCommands(Document& document, SceneSource& scenes, Checks& checks, FileCommands& files,
                                   const DiffPresenter& diff, const ChangeList& changes)
    : m_document(document), m_scenes(scenes), m_checks(checks), m_files(files), m_diff(diff), m_changes(changes)
{
    connect(&m_copying, &JobLane::failed, &document, &Document::failed);
}

bool HandoverCommands::canPicture(PictureScope scope, const Canvas& canvas) const
{
    if (scope == PictureScope::BothSides)
        return m_diff.comparison() && m_changes.chosen() &&
               !m_diff.comparison()->groups.at(*m_changes.chosen()).place.empty();
    return canvas.scene() && (scope != PictureScope::Selection || !selectedArea(canvas).isNull());
}

HandoverCommands::PictureMaker HandoverCommands::makerOf(PictureScope scope, const Canvas& canvas) const
{
    if (scope == PictureScope::BothSides)
        return [&scenes = m_scenes, comparison = m_diff.comparison(),
                row = m_changes.chosen().value()](const std::stop_token& stop) {
            return pictureOfChanges(comparison->before, comparison->after,
                                    comparison->changesOf(comparison->groups.at(row)), scenes, stop);
        };
    PicturePart part{canvas.scene(), {.marks = canvas.overlay().marks, .tints = canvas.overlay().tints}};
    if (scope != PictureScope::WholeGraph)
        part.area = scope == PictureScope::Selection
                        ? selectedArea(canvas)
                        : canvas.visibleArea() & part.scene->bounds.adjusted(-140, -32, 140, 24);
    return [part](const std::stop_token&) { return Picture{part}; };
}

void HandoverCommands::exportPicture(PictureScope scope, const Canvas& canvas)
{
    if (!canPicture(scope, canvas))
        return;
    m_files.chooseAndExport(tr("Export Picture"), pictureTypes(), ".svg",
                            [make = makerOf(scope, canvas), theme = currentTheme()](const std::filesystem::path& path,
                                                                                    const std::stop_token& stop) {
                                StagedPicture staged = stagePicture(make(stop), theme, path, stop);
                                staged.file.commit();
                                return staged.warning.value_or("");
                            });
}

void HandoverCommands::copyPicture(PictureScope scope, const Canvas& canvas)
{
    if (!canPicture(scope, canvas))
        return;
    m_copying.start(
        tr("Copying the picture"),
        [make = makerOf(scope, canvas), theme = currentTheme()](const std::stop_token& stop) {
            const Picture picture = make(stop);
            return std::pair(imageOf(picture, theme), svgOf(picture, theme));
        },
        [this](const std::pair<QImage, QByteArray>& forms) {
            auto* data = new QMimeData;
            data->setImageData(forms.first);
            data->setData("image/svg+xml", forms.second);
            QGuiApplication::clipboard()->setMimeData(data);
            Q_EMIT m_document.noticed(tr("Copied the picture."));
        });
}

void HandoverCommands::exportReport()
{
    const auto write =
        [&scenes = m_scenes, session = m_document.session(), context = m_checks.context(), known = m_checks.verdicts(),
         target = m_document.choices().target](const std::filesystem::path& path, const std::stop_token& stop) {
            checkReportExtension(path);
            const ModelCheck check = session.check(context.stoppedBy(stop), {known});
            stageReport(session, {check, target}, path, scenes, stop).commit();
            return fmt::format("Whole model: {}.", verdictText(check.verdict));
        };
    m_files.chooseAndExport(tr("Export a Report"), {{"Web page", {".html"}}}, "-report.html", write);
}

} // namespace graft
