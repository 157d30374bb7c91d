#include "core/recipe/choices.h"

#include "core/recipe/fields.h"
#include "core/targets/target.h"

#include <cmath>

namespace graft {

std::optional<Dataset> DataChoice::open() const
{
    if (!(images.low < images.high) || !std::isfinite(images.high - images.low))
        fail("The value range must go from a lower number to a higher one, not from {} to {}.", images.low,
             images.high);
    if (empty())
        return std::nullopt;
    return isRandom ? Dataset::random(images) : Dataset(path, images);
}

QJsonObject DataChoice::toJson() const
{
    QJsonObject json = isRandom ? QJsonObject{{"random", true}} : QJsonObject{{"path", jsonText(path)}};
    if (images != ImageFormat{}) {
        json["low"] = images.low;
        json["high"] = images.high;
        json["bgr"] = images.isBgr;
    }
    return json;
}

DataChoice DataChoice::fromJson(const QJsonObject& json)
{
    const Fields fields{json};
    return {fields.text("path", ""),
            {static_cast<float>(fields.real("low", 0)), static_cast<float>(fields.real("high", 1)), fields.flag("bgr")},
            fields.flag("random")};
}

RuleSettings RuleChoices::settings() const
{
    if (fakeQuantBits < 2 || fakeQuantBits > 16)
        fail("A FakeQuant has 2 to 16 bits, not {}.", fakeQuantBits);
    RuleSettings chosen{fakeQuantBits, narrowRange, !data.empty()};
    if (!target.empty())
        targets::named(target).restrict(chosen);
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
        json["target"] = jsonText(target);
    if (!data.empty())
        json["data"] = data.toJson();
    return json;
}

RuleChoices RuleChoices::fromJson(const QJsonObject& json)
{
    const Fields fields{json};
    return {fields.integer("bits", RuleChoices{}.fakeQuantBits), fields.flag("narrow_range"), fields.text("target", ""),
            DataChoice::fromJson(fields.object("data"))};
}

} // namespace graft
