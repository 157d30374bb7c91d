// graft: the window.

#include "app/window/main_window.h"
#include "core/io/mapped_file.h"
#include "views/scene/picture.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QFontDatabase>

#include <csignal>
#include <future>
#include <iostream>
#include <thread>

namespace {

using namespace graft;

constexpr int badInput = 2;

int refuse(const QString& message)
{
    std::cerr << "graft: " << message.toStdString() << '\n';
    return badInput;
}

/// Saves the window once it is fully drawn, and ends the program.
void arrangeScreenshot(MainWindow& window, const QString& path)
{
    window.workspace().files().setUnattended();
    QObject::connect(&window.workspace().document(), &Document::failed, &window,
                     [](const QString& message) { QApplication::exit(refuse(message)); });
    const auto save = [&window, path] {
        Document& document = window.workspace().document();
        if (!document.isOpen() || document.jobs().isUserWaiting())
            return;
        // Work in the background would only slow the rest.
        document.jobs().disconnect();
        document.jobs().finishAll();
        try {
            savePng(window.grab().toImage(), toPath(path));
            // There is nothing to save, so it need not take its widgets apart.
            std::quick_exit(0);
        } catch (const Error& error) {
            QApplication::exit(refuse(error.what()));
        }
    };
    QObject::connect(&window.workspace(), &Workspace::stateChanged, &window, save, Qt::QueuedConnection);
}

/// Qt's arguments are Unicode, and a file's name need not be.
std::vector<std::filesystem::path> pathsOf(const QStringList& names, std::span<char*> words)
{
    std::vector<std::filesystem::path> paths;
    for (const QString& name : names) {
        const auto word = std::ranges::find(words, name, [](const char* each) { return QString::fromLocal8Bit(each); });
        paths.push_back(word == words.end() ? toPath(name) : *word);
    }
    return paths;
}

ModelReader startReading(const std::filesystem::path& path)
{
    return [file = std::async(std::launch::async, openModelOrSample, path).share()](const std::filesystem::path&) {
        return file.get();
    };
}

bool hasDisplay()
{
    return qEnvironmentVariableIsSet("QT_QPA_PLATFORM") || !qEnvironmentVariableIsEmpty("DISPLAY") ||
           !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY");
}

} // namespace

int main(int count, char** words)
{
    // Without a display Qt would abort, though a screenshot and the help need none.
    const bool isHeadless = !hasDisplay();
    if (isHeadless)
        qputenv("QT_QPA_PLATFORM", "offscreen");
    std::signal(SIGXFSZ, SIG_IGN);
    surviveTruncatedFiles();
    const QApplication application(count, words);
    QApplication::setOrganizationName("graft");
    QApplication::setApplicationName("graft");
    QApplication::setApplicationVersion(GRAFT_VERSION);

    QCommandLineParser parser;
    parser.setApplicationDescription("An editor for neural-network graphs.");
    const QCommandLineOption screenshot("screenshot", "Save the window once it is fully drawn, and exit.", "OUT.png");
    parser.addOption(screenshot);
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument("MODEL", "The models to open, each in a tab.", "[MODEL...]");
    if (!parser.parse(QApplication::arguments()))
        return refuse(parser.errorText());
    parser.process(application);
    const QStringList models = parser.positionalArguments();
    if (models.size() > 1 && parser.isSet(screenshot))
        return refuse("Name one model at most for a screenshot.");
    if (isHeadless && !parser.isSet(screenshot))
        return refuse("There is no display. Use graft-cli, or --screenshot.");
    if (parser.isSet(screenshot) && extensionOf(toPath(parser.value(screenshot))) != ".png")
        return refuse("Cannot write " + parser.value(screenshot) + ": the name of a screenshot must end in .png.");

    const std::vector<std::filesystem::path> paths =
        pathsOf(models, std::span(words, static_cast<std::size_t>(count)).subspan(1));
    // Neither needs the window, which takes longer to build.
    const std::jthread fonts([] { QFontDatabase::families(); });
    ModelReader readFirst = paths.empty() ? ModelReader() : startReading(paths.front());

    MainWindow window;
    if (parser.isSet(screenshot)) {
        arrangeScreenshot(window, parser.value(screenshot));
        window.resize(1440, 900);
    }
    for (const std::filesystem::path& path : paths)
        window.tabs().open(path, std::exchange(readFirst, openModelOrSample));
    if (models.isEmpty() && parser.isSet(screenshot))
        window.tabs().open({});
    window.show();
    if (!parser.isSet(screenshot))
        window.offerRecovery();
    return QApplication::exec();
}
