#pragma once

#include "core/graph/tensor_type.h"

#include <QJsonArray>
#include <QJsonObject>

namespace graft {

QString jsonText(std::string_view text);
QJsonArray jsonTexts(const std::vector<std::string>& texts);
QJsonArray jsonInts(const Ints& numbers);

/// Reads a JSON object that a person may have edited. A field of the wrong kind throws `Error`, and so does one that
/// is missing and has no fallback.
struct Fields {
    QJsonObject json;

    std::string text(const char* name, std::optional<std::string_view> fallback = {}) const;
    std::int64_t integer(const char* name, std::optional<std::int64_t> fallback = {}) const;
    double real(const char* name, double fallback) const;
    // These are false or empty if they are missing.
    bool flag(const char* name) const;
    std::vector<std::string> texts(const char* name) const;
    Ints ints(const char* name) const;
    QJsonObject object(const char* name) const;
};

} // namespace graft
