#pragma once

#include "core/graph/tensor_type.h"

#include <QJsonArray>
#include <QJsonObject>

#include <filesystem>

namespace graft {

QString jsonText(std::string_view text);
/// As in a URL, "%" and any byte that is not UTF-8 are written as "%25", "%E9" and so on.
QString jsonPath(const std::filesystem::path& path);
QJsonArray jsonTexts(const std::vector<std::string>& texts);
QJsonArray jsonInts(const Ints& numbers);
QJsonArray jsonFloats(const std::vector<float>& numbers);

/// Reads a JSON object that a person may have edited. A field of the wrong kind throws `Error`, and so does one that
/// is missing and has no fallback.
struct Fields {
    QJsonObject json;

    std::string text(const char* name, std::optional<std::string_view> fallback = {}) const;
    std::int64_t integer(const char* name, std::optional<std::int64_t> fallback = {}) const;
    std::filesystem::path path(const char* name, std::optional<std::string_view> fallback = {}) const;
    double real(const char* name) const;
    // These are false or empty if they are missing.
    bool flag(const char* name) const;
    std::vector<std::string> texts(const char* name) const;
    Ints ints(const char* name) const;
    std::vector<float> floats(const char* name) const;
    QJsonObject object(const char* name) const;
};

} // namespace graft
