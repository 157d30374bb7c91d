#include "core/session/fields.h"

#include "core/graph/error.h"

#include <QUrl>

namespace graft {
namespace {

QJsonValue ofKind(const QJsonValue& value, const char* name, QJsonValue::Type type, std::string_view kind,
                  bool mayBeMissing)
{
    if (value.type() != type && !(mayBeMissing && value.isUndefined()))
        fail("its '{}' must be {}", name, kind);
    return value;
}

std::int64_t wholeNumber(const QJsonValue& value, const char* name)
{
    if (value.toInteger(0) != value.toInteger(1))
        fail("its '{}' must hold whole numbers", name);
    return value.toInteger();
}

} // namespace

QString jsonText(std::string_view text)
{
    return QString::fromUtf8(text.data(), std::ssize(text));
}

QString jsonPath(const std::filesystem::path& path)
{
    QUrl url;
    url.setPath(QByteArray::fromStdString(path.native()).toPercentEncoding("/"), QUrl::TolerantMode);
    return url.path(QUrl::PrettyDecoded | QUrl::DecodeReserved);
}

QJsonArray jsonTexts(const std::vector<std::string>& texts)
{
    QJsonArray array;
    for (const std::string& text : texts)
        array.append(jsonText(text));
    return array;
}

QJsonArray jsonInts(const Ints& numbers)
{
    QJsonArray array;
    for (const std::int64_t number : numbers)
        array.append(qint64{number});
    return array;
}

QJsonArray jsonFloats(const std::vector<float>& numbers)
{
    QJsonArray array;
    for (const float number : numbers)
        array.append(number);
    return array;
}

std::string Fields::text(const char* name, std::optional<std::string_view> fallback) const
{
    return ofKind(json[name], name, QJsonValue::String, "text", fallback.has_value())
        .toString(jsonText(fallback.value_or("")))
        .toStdString();
}

std::int64_t Fields::integer(const char* name, std::optional<std::int64_t> fallback) const
{
    return fallback && !json.contains(name) ? *fallback : wholeNumber(json[name], name);
}

std::filesystem::path Fields::path(const char* name, std::optional<std::string_view> fallback) const
{
    QUrl url;
    url.setPath(jsonText(text(name, fallback)), QUrl::TolerantMode);
    return QByteArray::fromPercentEncoding(url.path(QUrl::FullyEncoded).toLatin1()).toStdString();
}

double Fields::real(const char* name) const
{
    return ofKind(json[name], name, QJsonValue::Double, "a number", false).toDouble();
}

bool Fields::flag(const char* name) const
{
    return ofKind(json[name], name, QJsonValue::Bool, "true or false", true).toBool();
}

std::vector<std::string> Fields::texts(const char* name) const
{
    std::vector<std::string> items;
    for (const auto& item : ofKind(json[name], name, QJsonValue::Array, "a list", true).toArray())
        items.push_back(ofKind(item, name, QJsonValue::String, "a list of texts", false).toString().toStdString());
    return items;
}

Ints Fields::ints(const char* name) const
{
    Ints items;
    for (const auto& item : ofKind(json[name], name, QJsonValue::Array, "a list", true).toArray())
        items.push_back(wholeNumber(item, name));
    return items;
}

std::vector<float> Fields::floats(const char* name) const
{
    std::vector<float> items;
    for (const auto& item : ofKind(json[name], name, QJsonValue::Array, "a list", true).toArray())
        items.push_back(
            static_cast<float>(ofKind(item, name, QJsonValue::Double, "a list of numbers", false).toDouble()));
    return items;
}

QJsonObject Fields::object(const char* name) const
{
    return ofKind(json[name], name, QJsonValue::Object, "an object", true).toObject();
}

} // namespace graft
