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
    Rewrite rewrite{chosenModel(arguments)};
    if (needsConversion(rewrite.result, arguments.output))
        rewrite = afterCommand(arguments, rewrite.result, commands::convertToTflite());
    SavedModel saved = saveModel(rewrite.result, arguments.output);
    append(saved.warnings, rewrite.warnings);
    reportSaved(arguments, jsonSize(sizeOf(rewrite.result)), saved);
    return Status::Done;
}

Status render(const Arguments& arguments)
{
    checkPictureExtension(arguments.output);
    const Model model = chosenModel(arguments);
    if (arguments.subgraph >= model.graphs.size())
        fail("Cannot draw subgraph {}: {} has only {}.", arguments.subgraph, arguments.model, model.graphs.size());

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
    SavedModel saved;
    if (auto warning = savePicture(*scene, overlay, arguments.dark ? Theme::dark() : Theme::light(), arguments.output))
        saved.warnings.push_back(std::move(*warning));
    saved.fileBytes = static_cast<std::int64_t>(std::filesystem::file_size(arguments.output));
    reportSaved(arguments, {{"boxes", qint64{std::ssize(scene->boxes)}}}, saved);
    return Status::Done;
}

} // namespace graft::cli
