#pragma once

#include "core/io/file.h"
#include "core/session/command.h"

namespace graft {

/// A history as a small JSON file. Every `Error` from here names the file and the cause.
struct Recipe {
    /// The model that it was made on. It fits any other of the same structure.
    std::filesystem::path model;
    /// Of that model's file; empty if it is not known.
    std::string fingerprint;
    std::vector<Command> steps;
    /// How many steps at the end were undone. Only a recovery file has any.
    int undone = 0;
};

/// `folder` is where the file lies, since the paths in it start there.
Recipe parseRecipe(const Buffer& file, const std::filesystem::path& folder);
Buffer recipeText(const Recipe& recipe, const std::filesystem::path& folder);

std::filesystem::path folderOfRecipe(const std::filesystem::path& recipe);
Recipe loadRecipe(const std::filesystem::path& path);
/// Throws if a file other than a recipe is there, such as a model or data.
void requireRoomForRecipe(const std::filesystem::path& path);
/// A recipe is for sharing, so it names its model without the folder.
PendingFile stageRecipe(Recipe recipe, const std::filesystem::path& path);

} // namespace graft
