#include "app/cli/drawing.h"

#include "views/page/report_file.h"

#include <QLoggingCategory>

#include <array>

namespace graft::cli {

std::unique_ptr<QGuiApplication> offscreenApplication()
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    QLoggingCategory::setFilterRules("default.warning=false");
    static std::string name = "graft-cli";
    static std::array<char*, 2> words{name.data(), nullptr};
    static int count = 1;
    return std::make_unique<QGuiApplication>(count, words.data());
}

void addReportFile(Export& made, const Arguments& arguments)
{
    if (arguments.report.empty())
        return;
    const auto application = offscreenApplication();
    SceneSource scenes;
    made.files.push_back(stageReport(made.session, {made.check, arguments.choices.target}, arguments.report, scenes));
}

} // namespace graft::cli
