#include "core/session/choices.h"

#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/io/file.h"
#include "core/io/text.h"
#include "core/rewrite/catalog.h"
#include "core/session/command.h"
#include "core/session/fields.h"

namespace graft {

std::optional<Dataset> DataChoice::open() const
{
    format.validate();
    if (empty())
        return std::nullopt;
    return isRandom ? Dataset::random(format) : Dataset(path, format);
}

DataChoice DataChoice::over(const DataChoice& stored) const
{
    DataChoice merged = empty() ? stored : *this;
    SampleFormat kept = stored.format;
    // Noise runs from 0 to 1 unless told otherwise, which says nothing about real pictures.
    if (stored.isRandom && !merged.isRandom && kept.range == Range{0, 1})
        kept = {};
    merged.format = format.over(kept);
    return merged;
}

DataChoice DataChoice::settledFor(const Model& model) const
{
    DataChoice settled = *this;
    if (const auto data = open())
        settled.format = data->settledFormat(model);
    return settled;
}

QJsonObject DataChoice::toJson() const
{
    QJsonObject json = isRandom ? QJsonObject{{"random", true}} : QJsonObject{{"path", jsonPath(path)}};
    if (format.range) {
        json["low"] = format.range->min;
        json["high"] = format.range->max;
    }
    if (format.isBgr)
        json["bgr"] = true;
    for (const auto& [name, numbers] : {std::pair("mean", &format.means), std::pair("std", &format.deviations)}) {
        if (!numbers->empty())
            json[name] = jsonFloats(*numbers);
    }
    if (format.rawType)
        json["raw_type"] = jsonText(nameOf(*format.rawType));
    return json;
}

DataChoice DataChoice::fromJson(const QJsonObject& json)
{
    const Fields fields{json};
    DataChoice data{fields.path("path", ""),
                    {{}, fields.floats("mean"), fields.floats("std"), fields.flag("bgr")},
                    fields.flag("random")};
    if (json.contains("low") || json.contains("high"))
        data.format.range = Range{static_cast<float>(fields.real("low")), static_cast<float>(fields.real("high"))};
    if (json.contains("raw_type"))
        data.format.rawType = rawTypeNamed(fields.text("raw_type"));
    return data;
}

DataChoice DataChoice::of(const Command& command)
{
    return fromJson(Fields{command.arguments}.object("data"));
}

RuleList RuleChoices::rules() const
{
    RuleList all = allRules();
    append(all, own);
    return all;
}

bool RuleChoices::skips(const Rule& rule) const
{
    return std::ranges::any_of(skipped, [&](const std::string& name) { return isSameName(name, rule.name); });
}

RuleList RuleChoices::openers(const std::vector<std::string>& names) const
{
    RuleList rules = rulesNamed(names, own);
    if (!skips(constantsRule()) && !contains(rules, &constantsRule()))
        rules.insert(rules.begin(), &constantsRule());
    return rules;
}

RuleSettings RuleChoices::settings(bool areRulesNamed) const
{
    if (fakeQuantBits < 2 || fakeQuantBits > 16)
        failFully("A FakeQuant has 2 to 16 bits, not {}.", fakeQuantBits);
    RuleSettings chosen{.fakeQuantBits = fakeQuantBits,
                        .narrowRange = narrowRange,
                        .canMeasure = !data.empty(),
                        .areNamed = areRulesNamed};
    if (!target.empty())
        targets::named(target).restrict(chosen);
    if (!runtime.empty())
        targets::keepToRelease(chosen, tflite::releaseNamed(runtime));
    return chosen;
}

QJsonObject RuleChoices::toJson() const
{
    QJsonObject json;
    if (fakeQuantBits != RuleChoices{}.fakeQuantBits)
        json["bits"] = qint64{fakeQuantBits};
    if (narrowRange)
        json["narrow_range"] = true;
    if (!target.empty())
        json["target"] = jsonText(targets::named(target).name);
    if (!data.empty())
        json["data"] = data.toJson();
    if (!runtime.empty())
        json["runtime"] = jsonText(tflite::releaseNamed(runtime));
    QJsonArray names;
    for (const Rule* rule : rulesNamed(skipped, own))
        names.append(jsonText(rule->name));
    if (!names.isEmpty())
        json["skip"] = names;
    QJsonArray texts;
    for (const Rule* rule : own)
        texts.append(jsonText(rule->description));
    if (!texts.isEmpty())
        json["own_rules"] = texts;
    return json;
}

RuleChoices RuleChoices::fromJson(const QJsonObject& json)
{
    const Fields fields{json};
    RuleList own;
    for (const std::string& text : fields.texts("own_rules"))
        addOwnRules(own, text);
    return {fields.integer("bits", RuleChoices{}.fakeQuantBits),
            fields.flag("narrow_range"),
            fields.text("target", ""),
            DataChoice::fromJson(fields.object("data")),
            fields.text("runtime", ""),
            fields.texts("skip"),
            own};
}

std::string readRuleFile(const std::filesystem::path& path)
{
    return withFile("use", path, [&] {
        constexpr std::size_t largest = std::size_t{1} << 20;
        const Buffer file = readFile(path);
        if (file.size() > largest)
            fail("a file of rules may have 1 MB");
        return std::string(withoutByteOrderMark(file).text());
    });
}

} // namespace graft
