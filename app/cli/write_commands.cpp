// The commands that write a model as it is: convert and render.

#include "app/cli/drawing.h"
#include "app/cli/output.h"
#include "core/rewrite/catalog.h"
#include "core/rewrite/driver.h"
#include "core/session/export.h"
#include "core/session/survey.h"
#include "views/page/report_file.h"
#include "views/scene/match_marks.h"
#include "views/scene/picture.h"
#include "views/scene/scene_source.h"

namespace graft::cli {

Status convert(const Arguments& arguments)
{
    formatFor(arguments.output);
    if (!arguments.report.empty())
        checkReportExtension(arguments.report);
    Runtime runtime;
    Export made = stageExport(chosenSession(arguments), arguments.output, {runtime},
                              arguments.noVerify ? std::nullopt : std::optional(CheckOptions()));
    QJsonObject report = jsonSize(sizeOf(made.session.model()));
    if (made.check)
        report["check"] = jsonVerdict(made.check->verdict);
    if (!made.saved)
        return refuseToWrite(arguments, report,
                             fmt::format("The model failed its check: {}.", made.check->verdict.reason));
    addReportFile(made, arguments);
    reportAndCommit(arguments, report, *made.saved, made.files);
    return Status::Done;
}

Status render(const Arguments& arguments)
{
    checkPictureExtension(arguments.output);
    const Model model = chosenSession(arguments).model();
    const auto structure = Outliner().structureOf(model, arguments.subgraphIn(model));
    Folding folding{.isFolded = arguments.depth.has_value()};
    folding.openLevels(*structure, arguments.depth.value_or(0));
    const auto application = offscreenApplication();

    const auto longEdges = arguments.allEdges ? layout::LongEdges::Drawn : layout::LongEdges::Automatic;
    const auto scene = SceneSource().sceneOf(
        {structure, folding}, {longEdges, arguments.isLeftToRight, arguments.showsNames, arguments.showsAttributes});
    Overlay overlay;
    if (Runtime runtime; arguments.highlight)
        overlay.marks = MatchMarker(std::make_shared<const Survey>(
                                        surveyOf(model, allRules(), {}, {.evaluator = runtime.evaluator()})))
                            .marksOn(*scene);
    const auto [file, fileBytes, warning] =
        stagePicture({{scene, overlay}}, arguments.dark ? Theme::dark() : Theme::light(), arguments.output);
    reportAndCommit(arguments, {{"boxes", qint64{std::ssize(scene->boxes)}}},
                    {fileBytes, warning ? Diagnostics{{"lost-detail", *warning}} : Diagnostics()}, {file});
    return Status::Done;
}

} // namespace graft::cli
