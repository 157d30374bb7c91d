#include "views/reports/rule_book.h"

#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/io/file.h"
#include "core/rewrite/catalog.h"
#include "core/session/choices.h"
#include "views/scene/text.h"

#include <QFile>
#include <QRegularExpression>
#include <QSettings>

namespace graft {
namespace {

constexpr auto ruleFilesKey = "rules/files";
constexpr auto draftsKey = "rules/drafts";

} // namespace

RuleBook::RuleBook()
{
    connect(&m_files, &JobLane::failed, this, &RuleBook::failed);
    const QSettings settings;
    const QVariantMap drafts = settings.value(draftsKey).toMap();
    for (const QString& path : QStringList{QString()} + settings.value(ruleFilesKey).toStringList()) {
        m_sheets[sheetAt(path)] = {path, drafts.value(path).toString(), drafts.contains(path)};
        if (!path.isEmpty() && !drafts.contains(path))
            read(path);
    }
    if (!drafts.isEmpty())
        settle();
}

RuleList RuleBook::rules() const
{
    RuleList all;
    for (const Sheet& sheet : m_sheets)
        append(all, sheet.rules);
    return all;
}

std::size_t RuleBook::sheetAt(const QString& path)
{
    const auto index = static_cast<std::size_t>(std::ranges::find(m_sheets, path, &Sheet::path) - m_sheets.begin());
    if (index == m_sheets.size())
        m_sheets.push_back({path});
    return index;
}

void RuleBook::setText(std::size_t sheet, const QString& text)
{
    if (std::exchange(m_sheets.at(sheet).text, text) == text)
        return;
    m_sheets[sheet].isEdited = true;
    m_unreadable.erase(m_sheets[sheet].path);
    settle();
}

void RuleBook::addRule(const QString& line)
{
    const auto end = line.indexOf(QRegularExpression("[ :]"));
    QString name = line.left(end);
    for (int number = 2; findNamed(rules(), name.toStdString(), &Rule::name) != nullptr; ++number)
        name = QString("%1-%2").arg(line.left(end)).arg(number);
    const QString old = m_sheets.front().text;
    setText(0, old + (old.isEmpty() || old.endsWith('\n') ? "" : "\n") + name + line.mid(end) + '\n');
    Q_EMIT needed(0);
}

void RuleBook::open(const QString& path)
{
    const std::size_t sheet = sheetAt(path);
    if (!m_sheets[sheet].isEdited)
        read(path);
    settle();
    Q_EMIT needed(sheet);
}

void RuleBook::read(const QString& path)
{
    m_files.start(
        tr("Reading rules"),
        [path](const std::stop_token&) {
            try {
                return std::pair(QString::fromStdString(readRuleFile(QFile::encodeName(path).toStdString())),
                                 QString());
            } catch (const Error& error) {
                return std::pair(QString(), shown(error.what()));
            }
        },
        [this, path](const std::pair<QString, QString>& found) {
            const auto sheet = std::ranges::find(m_sheets, path, &Sheet::path);
            if (sheet == m_sheets.end() || sheet->isEdited)
                return;
            sheet->text = QString(found.first).replace("\r\n", "\n").replace('\r', '\n');
            m_unreadable[path] = found.second;
            settle();
        });
}

void RuleBook::save(std::size_t sheet, const QString& path)
{
    const Sheet source = m_sheets.at(sheet);
    m_files.start(
        tr("Saving rules"),
        [path, text = source.text](const std::stop_token& stop) {
            const std::filesystem::path file = QFile::encodeName(path).toStdString();
            withFile("write", file, [&] { writeFile(file, {Buffer::ofText(text.toStdString())}, stop); });
            return text;
        },
        [this, path, from = source.path](const QString& saved) {
            const QString latest =
                from.isEmpty() ? std::exchange(m_sheets.front(), {}).text : m_sheets[sheetAt(from)].text;
            const std::size_t index = sheetAt(path);
            m_sheets[index] = {path, latest, latest != saved};
            settle();
            Q_EMIT needed(index);
        });
}

void RuleBook::forget(std::size_t sheet)
{
    if (sheet > 0 && sheet < m_sheets.size())
        m_sheets.erase(m_sheets.begin() + static_cast<std::ptrdiff_t>(sheet));
    settle();
}

void RuleBook::settle()
{
    RuleList known;
    QStringList paths;
    QVariantMap drafts;
    for (Sheet& sheet : m_sheets) {
        const auto count = std::ssize(known);
        sheet.problem = m_unreadable[sheet.path];
        try {
            addOwnRules(known, sheet.text.toStdString());
        } catch (const Error& error) {
            sheet.problem = sentence(error);
            known.resize(static_cast<std::size_t>(count));
        }
        sheet.rules = {known.begin() + count, known.end()};
        if (!sheet.path.isEmpty())
            paths.append(sheet.path);
        if (sheet.isEdited)
            drafts[sheet.path] = sheet.text;
    }
    QSettings settings;
    settings.setValue(ruleFilesKey, paths);
    settings.setValue(draftsKey, drafts);
    Q_EMIT changed();
}

} // namespace graft
