#include "app/window/settings.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/graph/error.h"

#include <QCoreApplication>
#include <QDir>
#include <QSettings>
#include <QStandardPaths>

namespace graft {

namespace {

constexpr auto recentKey = "files/recent";
constexpr auto runtimeKey = "rewrite/runtime";
constexpr qsizetype mostRecent = 10;

} // namespace

QStringList recentFiles()
{
    return QSettings().value(recentKey).toStringList();
}

void rememberFile(const std::filesystem::path& file)
{
    // The settings hold Unicode, which not every name is.
    const QString path = QFile::decodeName(file.c_str());
    if (path.isEmpty() || QFile::encodeName(path).toStdString() != file.native() ||
        file.parent_path() == samplesFolder())
        return;
    QStringList files = recentFiles();
    files.removeAll(path);
    files.prepend(path);
    QSettings().setValue(recentKey, files.mid(0, mostRecent));
}

void forgetRecentFiles()
{
    QSettings().remove(recentKey);
}

std::string chosenRuntime()
{
    try {
        return tflite::releaseNamed(QSettings().value(runtimeKey).toString().toStdString());
    } catch (const Error&) {
        return {};
    }
}

void setChosenRuntime(const std::string& release)
{
    QSettings().setValue(runtimeKey, QString::fromStdString(release));
}

std::filesystem::path samplesFolder()
{
    return QDir(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)).filesystemPath() /
           "samples-" GRAFT_VERSION;
}

void bindFlag(QAction* action, const char* key, const std::function<void()>& apply)
{
    action->setChecked(QSettings().value(key).toBool());
    apply();
    QObject::connect(action, &QAction::triggered, action, [=](bool isChecked) {
        QSettings().setValue(key, isChecked);
        apply();
    });
}

void keepSettingsPrivate()
{
    constexpr QFile::Permissions readAndWrite = QFile::ReadOwner | QFile::WriteOwner;
    QFile file(QSettings().fileName());
    const QDir folder = QFileInfo(file).dir();
    if (folder.dirName() != QCoreApplication::organizationName() || !folder.mkpath("."))
        return;
    QFile::setPermissions(folder.path(), readAndWrite | QFile::ExeOwner);
    // QSettings keeps the permissions of a file that is there.
    if (file.open(QIODevice::Append))
        file.setPermissions(readAndWrite);
}

int storedChoice(const char* key, const QStringList& names)
{
    return static_cast<int>(std::max<qsizetype>(names.indexOf(QSettings().value(key).toString()), 0));
}

void bindChoice(QActionGroup* group, const char* key, const QStringList& names, const std::function<void(int)>& apply)
{
    const int stored = storedChoice(key, names);
    group->actions().at(stored)->setChecked(true);
    apply(stored);
    QObject::connect(group, &QActionGroup::triggered, group, [=](QAction* action) {
        const auto index = static_cast<int>(group->actions().indexOf(action));
        QSettings().setValue(key, names.at(index));
        apply(index);
    });
}

} // namespace graft
