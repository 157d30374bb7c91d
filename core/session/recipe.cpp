#include "core/session/recipe.h"

#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/io/file.h"
#include "core/io/text.h"
#include "core/session/fields.h"
#include "core/session/steps/step_kind.h"

#include <QJsonDocument>
#include <fmt/format.h>

namespace graft {
namespace {

constexpr std::int64_t formatVersion = 2;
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
    const auto require = [](const QJsonObject& json, std::string_view owner, std::string_view fields) {
        const auto known = wordsOf(fields);
        for (const QString& key : json.keys()) {
            if (const std::string name = key.toStdString(); !known.empty() && !contains(known, std::string_view(name)))
                fail("'{}' has no field '{}'. It takes {}", owner, name, fmt::join(known, ", "));
        }
    };
    require(command.arguments, command.kind, kindOf(command).fields);
    require(command.arguments["data"].toObject(), "data", "path random low high mean std bgr raw_type");
}

/// A step names a file in its own `path`, or in that of its `data` or its `labels`.
template <typename Change>
QJsonObject withPathsChanged(QJsonObject step, Change change)
{
    for (const char* owner : {"data", "labels"}) {
        if (step.value(owner).isObject())
            step[owner] = withPathsChanged(step[owner].toObject(), change);
    }
    if (step.contains("path") && !Fields{step}.text("path").empty())
        step["path"] = jsonPath(change(Fields{step}));
    return step;
}

/// Version 1 had paths as plain text, which started at the working directory, and took 0 to 1 for a range that was not
/// given. Its rules did not see through constants, which a later step may count on.
Command fromVersion1(Command command)
{
    QJsonObject& step = command.arguments;
    const Fields fields{step};
    const auto measures = [](const std::string& rule) { return isSameName(rule, "insert-fake-quant"); };
    if (step.contains("data") || command.kind == "quantize" || measures(fields.text("rule", "")) ||
        std::ranges::any_of(fields.texts("rules"), measures)) {
        QJsonObject data = fields.object("data");
        for (const auto& [name, usual] : {std::pair("low", 0), std::pair("high", 1)}) {
            if (!data.contains(name))
                data[name] = usual;
        }
        step["data"] = data;
    }
    if (command.kind == "rules")
        step["plain"] = true;
    step = withPathsChanged(step, [](const Fields& owner) { return owner.text("path"); });
    return command;
}

std::filesystem::path relativeTo(const std::filesystem::path& folder, const std::filesystem::path& file)
{
    std::error_code error;
    const auto spelled = absolute(file).lexically_normal().lexically_proximate(folder);
    // Through a link, ".." leads elsewhere than it seems to.
    return equivalent(folder / spelled, file, error) || !exists(file, error) ? spelled : proximate(file, folder, error);
}

} // namespace

std::filesystem::path folderOfRecipe(const std::filesystem::path& recipe)
{
    std::error_code ignored;
    return weakly_canonical(absolute(recipe), ignored).parent_path();
}

Recipe parseRecipe(const Buffer& file, const std::filesystem::path& folder)
{
    const Fields fields{parseObject(file)};
    if (!fields.json.contains("graft_recipe") || !fields.json["steps"].isArray())
        fail("this is not a recipe: it needs 'graft_recipe' and 'steps'");
    const std::int64_t version = fields.integer("graft_recipe");
    if (version < 1 || version > formatVersion)
        fail("it has version {}, and this Graft reads versions 1 to {}", version, formatVersion);
    Recipe recipe{version == 1 ? fields.text("model", "") : fields.path("model", "").native(),
                  fields.text("fingerprint", "")};
    for (const auto& step : fields.json["steps"].toArray()) {
        try {
            Command command{Fields{step.toObject()}.text("step"), step.toObject()};
            command.kind = kindOf(command).name;
            command.arguments.remove("step");
            requireKnownFields(command);
            if (version == 1)
                command = fromVersion1(command);
            else
                command.arguments = withPathsChanged(command.arguments, [&](const Fields& owner) {
                    return (folder / owner.path("path")).lexically_normal();
                });
            titleOf(command);
            recipe.steps.push_back(std::move(command));
        } catch (const Error& error) {
            fail("step {}: {}", recipe.steps.size() + 1, error.what());
        }
    }
    recipe.undone =
        static_cast<int>(std::clamp<std::int64_t>(fields.integer("undone", 0), 0, std::ssize(recipe.steps)));
    return recipe;
}

Buffer recipeText(const Recipe& recipe, const std::filesystem::path& folder)
{
    QJsonArray steps;
    for (const Command& command : recipe.steps) {
        QJsonObject step = withPathsChanged(
            command.arguments, [&](const Fields& owner) { return relativeTo(folder, owner.path("path")); });
        step["step"] = jsonText(command.kind);
        steps.append(step);
    }
    QJsonObject json{{"graft_recipe", qint64{formatVersion}},
                     {"model", jsonPath(recipe.model)},
                     {"fingerprint", jsonText(recipe.fingerprint)},
                     {"steps", steps}};
    if (recipe.undone > 0)
        json["undone"] = recipe.undone;
    return Buffer::ofText(QJsonDocument(json).toJson().toStdString());
}

Recipe loadRecipe(const std::filesystem::path& path)
{
    return withFile("open", path, [&] { return parseRecipe(readFile(path), folderOfRecipe(path)); });
}

void requireRoomForRecipe(const std::filesystem::path& path)
{
    withFile("write", path, [&] {
        if (std::error_code ignored; !is_regular_file(path, ignored))
            return;
        const Buffer old = readFile(path);
        if (old.size() > largestRecipe ||
            (!old.empty() && withoutByteOrderMark(old).text().find("\"graft_recipe\"") == std::string_view::npos))
            fail("the recipe would overwrite a file that is not a recipe. Name a new .json file");
    });
}

PendingFile stageRecipe(Recipe recipe, const std::filesystem::path& path)
{
    requireRoomForRecipe(path);
    recipe.model = recipe.model.filename();
    return withFile("write", path, [&] { return PendingFile(path, {recipeText(recipe, folderOfRecipe(path))}); });
}

} // namespace graft
