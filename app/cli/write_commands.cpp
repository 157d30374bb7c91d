// The commands that write a model as it is: convert and render.

#include "app/cli/output.h"
#include "core/graph/lists.h"
#include "core/io/model_file.h"
#include "core/rewrite/catalog.h"
#include "core/rewrite/driver.h"
#include "views/scene/picture.h"
#include "views/scene/scene_source.h"

#include <QGuiApplication>
#include <QLoggingCategory>

namespace graft::cli {

Status convert(const Arguments& arguments)
{
    formatFor(arguments.output);
    Runtime runtime;
    Session session = chosenSession(arguments, runtime);
    std::vector<std::string> warnings;
    if (needsConversion(session.model(), arguments.output))
        warnings = session.add(commands::convertToTflite(), {runtime})->warnings;
    auto [saved, file] = stageModel(session.model(), arguments.output);
    append(saved.warnings, warnings);
    reportAndCommit(arguments, jsonSize(sizeOf(session.model())), saved, {file});
    return Status::Done;
}

Status render(const Arguments& arguments)
{
    checkPictureExtension(arguments.output);
    const Model model = chosenModel(arguments);
    if (arguments.subgraph >= model.graphs.size())
        failFully("Cannot draw subgraph {}: {} has only {}.", arguments.subgraph, arguments.model, model.graphs.size());

    // Fonts need a GUI application, and this one needs no display.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    QLoggingCategory::setFilterRules("default.warning=false");
    std::string name = "graft-cli";
    std::array<char*, 2> words{name.data(), nullptr};
    int count = 1;
    const QGuiApplication application(count, words.data());

    const auto longEdges = arguments.allEdges ? layout::LongEdges::Drawn : layout::LongEdges::Automatic;
    const auto scene = SceneSource().sceneOf(model.graphs[arguments.subgraph], longEdges);
    Overlay overlay;
    if (arguments.highlight)
        overlay.marks = matchMarks(*scene, arguments.subgraph, findMatches(model, allRules()));
    const auto [file, fileBytes, warning] =
        stagePicture(*scene, overlay, arguments.dark ? Theme::dark() : Theme::light(), arguments.output);
    reportAndCommit(arguments, {{"boxes", qint64{std::ssize(scene->boxes)}}},
                    {fileBytes, warning ? std::vector{*warning} : std::vector<std::string>()}, {file});
    return Status::Done;
}

} // namespace graft::cli
