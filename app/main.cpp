// graft: the window.

#include "app/window/main_window.h"
#include "core/io/mapped_file.h"
#include "views/scene/picture.h"

#include <QApplication>
#include <QCommandLineParser>

#include <csignal>
#include <iostream>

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
        if (Document& document = window.workspace().document(); !document.isOpen() || document.jobs().isUserWaiting())
            return;
        try {
            savePng(window.grab().toImage(), toPath(path));
            // There is nothing to save, so it need not wait for its jobs or take its widgets apart.
            std::quick_exit(0);
        } catch (const Error& error) {
            QApplication::exit(refuse(error.what()));
        }
    };
    QObject::connect(&window.workspace(), &Workspace::stateChanged, &window, save, Qt::QueuedConnection);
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

    MainWindow window;
    if (parser.isSet(screenshot)) {
        arrangeScreenshot(window, parser.value(screenshot));
        window.resize(1440, 900);
    }
    // Qt's arguments are Unicode, and a file's name need not be.
    const std::span given(words, static_cast<std::size_t>(count));
    for (const QString& name : models) {
        const auto word =
            std::ranges::find(given.subspan(1), name, [](const char* each) { return QString::fromLocal8Bit(each); });
        window.tabs().open(word == given.end() ? toPath(name) : *word);
    }
    if (models.isEmpty() && parser.isSet(screenshot))
        window.tabs().open({});
    window.show();
    if (!parser.isSet(screenshot))
        window.offerRecovery();
    return QApplication::exec();
}
