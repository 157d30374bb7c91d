#pragma once

#include "core/recipe/command.h"

/// A history as a small JSON file. Every `Error` from here names the file and the cause.
namespace graft {

struct Recipe {
    /// The model that it was made on. It fits any other of the same structure.
    std::string model;
    std::vector<Command> steps;
};

Recipe parseRecipe(const Buffer& file);
Buffer recipeText(const Recipe& recipe);
Recipe loadRecipe(const std::filesystem::path& path);
void saveRecipe(const Recipe& recipe, const std::filesystem::path& path);

/// Runs one step of a recipe. Throws `Error`, naming it, if it no longer fits or does nothing.
Applied replay(const Recipe& recipe, std::size_t step, const Model& model, const Workbench& bench);

} // namespace graft
