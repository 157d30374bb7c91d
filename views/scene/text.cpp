#include "views/scene/text.h"

#include "core/graph/error.h"
#include "core/graph/model.h"
#include "core/graph/print.h"
#include "core/session/survey.h"

namespace graft {
namespace {

bool isUnsafe(QChar c)
{
    const bool reorders = (c >= u'\u202a' && c <= u'\u202e') || (c >= u'\u2066' && c <= u'\u2069');
    return reorders || c.isNonCharacter() || c.category() == QChar::Other_Control || c == QChar::LineSeparator ||
           c == QChar::ParagraphSeparator;
}

QString signOf(std::int64_t change)
{
    if (change == 0)
        return "±";
    return change > 0 ? "+" : "−";
}

} // namespace

QString shown(std::string_view text)
{
    QString safe = QString::fromUtf8(text.data(), std::ssize(text));
    std::replace_if(safe.begin(), safe.end(), isUnsafe, QChar::ReplacementCharacter);
    return safe;
}

QStringList allShown(const std::vector<std::string>& texts)
{
    QStringList list;
    std::ranges::transform(texts, std::back_inserter(list), shown);
    return list;
}

QString afterSpaces(const std::vector<std::string>& texts)
{
    return (QStringList{QString()} + allShown(texts)).join(' ');
}

QString sentence(std::string_view cause)
{
    const QString text = shown(cause);
    return text.left(1).toUpper() + text.mid(1) + '.';
}

QString sentence(const std::exception& error)
{
    return dynamic_cast<const FullError*>(&error) ? shown(error.what()) : sentence(error.what());
}

QString plainTooltip(const QString& text)
{
    return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString gainText(const ModelSize& before, const ModelSize& after)
{
    const std::int64_t ops = after.ops - before.ops;
    const std::int64_t bytes = after.weightBytes - before.weightBytes;
    return signOf(ops) + shown(countText(std::abs(ops), "op")) + ", " + signOf(bytes) +
           shown(byteText(std::abs(bytes)));
}

QString priceText(const Price& price)
{
    return gainText(price.before, price.after) + (price.runtimeText().empty() ? "" : ", " + shown(price.runtimeText()));
}

} // namespace graft
