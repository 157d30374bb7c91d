#include "core/recipe/recipe.h"

#include "core/graph/lists.h"
#include "core/io/file.h"
#include "core/io/text.h"
#include "core/recipe/fields.h"

#include <QJsonDocument>
#include <fmt/format.h>

#include <map>

namespace graft {
namespace {

constexpr std::int64_t formatVersion = 1;
constexpr std::size_t largestRecipe = std::size_t{64} << 20;

QJsonObject parseObject(const Buffer& file)
{
    if (file.size() > largestRecipe)
        fail("it is too large to be a recipe");
    const Buffer text = withoutByteOrderMark(file);
    QJsonParseError error{};
    const QJsonDocument document = QJsonDocument::fromJson(QByteArray(text.text().data(), std::ssize(text)), &error);
    if (text.empty())
        fail("it is empty");
    if (error.error != QJsonParseError::NoError)
        fail("it is not JSON, at line {}: {}",
             1 + std::ranges::count(text.text().substr(0, static_cast<std::size_t>(std::max(error.offset - 1, 0))),
                                    '\n'),
             error.errorString().toStdString());
    return document.object();
}

/// Most fields have a default, so a misspelt one would quietly make another step.
void requireKnownFields(const Command& command)
{
    static const std::map<std::string_view, std::string_view> fieldsByKind{
        {"rules", "rules target bits narrow_range data"},
        {"match", "rule op at number shape subgraph target bits narrow_range data"},
        {"cut", "inputs outputs"},
        {"rename", "names keys"},
        {"type", "tensor type inputs outputs"},
        {"attribute", "name value op at number shape subgraph"},
        {"bypass", "op at number shape subgraph"},
        {"quantize", "mode strict per_tensor plain input_type output_type skip_ops skip_nodes data"},
    };
    const auto row = fieldsByKind.find(command.kind);
    if (row == fieldsByKind.end())
        return;
    const auto known = wordsOf(row->second);
    for (const QString& key : command.arguments.keys()) {
        if (const std::string name = key.toStdString(); !contains(known, std::string_view(name)))
            fail("'{}' has no field '{}'. It takes {}", command.kind, name, fmt::join(known, ", "));
    }
}

} // namespace

Recipe parseRecipe(const Buffer& file)
{
    const Fields fields{parseObject(file)};
    if (!fields.json.contains("graft_recipe") || !fields.json["steps"].isArray())
        fail("this is not a recipe: it needs 'graft_recipe' and 'steps'");
    if (fields.integer("graft_recipe") != formatVersion)
        fail("it has version {}, and this Graft reads version {}", fields.integer("graft_recipe"), formatVersion);
    Recipe recipe{fields.text("model", "")};
    for (const auto& step : fields.json["steps"].toArray()) {
        try {
            Command command{Fields{step.toObject()}.text("step"), step.toObject()};
            command.arguments.remove("step");
            requireKnownFields(command);
            titleOf(command);
            recipe.steps.push_back(std::move(command));
        } catch (const Error& error) {
            fail("step {}: {}", recipe.steps.size() + 1, error.what());
        }
    }
    return recipe;
}

Recipe loadRecipe(const std::filesystem::path& path)
{
    try {
        return parseRecipe(readFile(path));
    } catch (const Error& error) {
        fail("Cannot open {}: {}.", path.string(), error.what());
    }
}

Buffer recipeText(const Recipe& recipe)
{
    QJsonArray steps;
    for (const Command& command : recipe.steps) {
        QJsonObject step = command.arguments;
        step["step"] = jsonText(command.kind);
        steps.append(step);
    }
    const QJsonObject json{
        {"graft_recipe", qint64{formatVersion}}, {"model", jsonText(recipe.model)}, {"steps", steps}};
    return Buffer::ofText(QJsonDocument(json).toJson().toStdString());
}

void saveRecipe(const Recipe& recipe, const std::filesystem::path& path)
{
    try {
        writeFile(path, {recipeText(recipe)});
    } catch (const Error& error) {
        fail("Cannot write {}: {}.", path.string(), error.what());
    }
}

Applied replay(const Recipe& recipe, std::size_t step, const Model& model, const Workbench& bench)
{
    const Command& command = recipe.steps.at(step);
    try {
        Applied applied = run(command, model, bench);
        if (applied.rewrite.passes.empty())
            fail("{}",
                 applied.rewrite.warnings.empty() ? "it finds nothing to change" : applied.rewrite.warnings.front());
        return applied;
    } catch (const Error& error) {
        const std::string_view reason = error.what();
        fail("Step {} of the recipe, “{}”, no longer fits: {}{}", step + 1, titleOf(command), reason,
             reason.ends_with('.') ? "" : ".");
    }
}

} // namespace graft
