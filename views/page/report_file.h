#pragma once

#include "core/session/session.h"
#include "views/scene/scene_source.h"

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

/// A history as one HTML page that needs no other file.
namespace graft {

struct ReportFacts {
    /// Empty if nothing was checked.
    std::optional<ModelCheck> check;
    /// The name of a target, or nothing.
    std::string target;
};

/// Throws `Error` unless the name ends in .html.
void checkReportExtension(const std::filesystem::path& path);

/// Of the steps up to the session's current one. Drawing them needs a `QGuiApplication`.
PendingFile stageReport(const Session& session, const ReportFacts& facts, const std::filesystem::path& path,
                        SceneSource& scenes, const std::stop_token& stop = {});

} // namespace graft
