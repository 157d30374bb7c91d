#include "app/window/settings.h"

#include <QCoreApplication>
#include <QDir>
#include <QSettings>

namespace graft {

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

void bindChoice(QActionGroup* group, const char* key, const QStringList& names, const std::function<void(int)>& apply)
{
    const auto stored = static_cast<int>(std::max<qsizetype>(names.indexOf(QSettings().value(key).toString()), 0));
    group->actions().at(stored)->setChecked(true);
    apply(stored);
    QObject::connect(group, &QActionGroup::triggered, group, [=](QAction* action) {
        const auto index = static_cast<int>(group->actions().indexOf(action));
        QSettings().setValue(key, names.at(index));
        apply(index);
    });
}

} // namespace graft
