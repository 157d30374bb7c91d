#pragma once

#include "core/session/session.h"

namespace graft {

/// A session's current model on its way to a file.
struct Export {
    /// With the conversion that the file's type calls for.
    Session session;
    /// Empty if it was not asked for.
    std::optional<ModelCheck> check;
    /// Empty if the check failed. Its warnings include those of the conversion and of the check.
    std::optional<SavedModel> saved;
    /// Nothing is under its name until these are committed.
    std::vector<PendingFile> files;
};

/// Converts if need be, checks if asked to, and writes the model unless that check fails.
Export stageExport(Session session, const std::filesystem::path& path, const StepContext& context,
                   const std::optional<CheckOptions>& check);

} // namespace graft
