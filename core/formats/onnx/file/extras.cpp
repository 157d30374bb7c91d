#include "core/formats/onnx/file/extras.h"

#include <fmt/ranges.h>

namespace graft::onnx {

std::vector<Attachment> ModelExtra::properties() const
{
    std::vector<Attachment> found;
    forEachField(stored, [&](const Field& field) {
        if (field.number == ModelField::Property)
            found.push_back(
                {fieldOf(field.payload, PairField::Key).text(), fieldOf(field.payload, PairField::Value).payload});
    });
    return found;
}

Attributes ModelExtra::describe() const
{
    Attributes facts;
    std::vector<std::string> opsets;
    forEachField(stored, [&](const Field& field) {
        if (field.number == ModelField::IrVersion)
            facts.set("IR version", field.integer());
        if (field.number == ModelField::Producer && !field.payload.empty())
            facts.set("producer", field.text());
        if (field.number == ModelField::ProducerVersion && !field.payload.empty())
            facts.set("producer", facts.text("producer") + " " + field.text());
        if (field.number == ModelField::Doc && !field.payload.empty())
            facts.set("description", field.text());
        if (field.number == ModelField::Function)
            facts.set("functions", facts.integer("functions") + 1);
        if (field.number == ModelField::Opset) {
            const std::string domain = fieldOf(field.payload, PairField::Key).text();
            opsets.push_back(fmt::format("{}{}{}", domain, domain.empty() ? "" : " ",
                                         fieldOf(field.payload, PairField::Value).integer()));
        }
    });
    facts.set("opset", fmt::format("{}", fmt::join(opsets, ", ")));
    return facts;
}

Attributes NodeExtra::describe() const
{
    Attributes facts;
    if (!domain.empty())
        facts.set("domain", domain);
    for (const auto& [attribute, graph] : bodies)
        facts.set(attribute, static_cast<std::int64_t>(graph));
    return facts;
}

Attributes ValueExtra::describe() const
{
    Attributes facts;
    std::vector<std::string> names = sizeNames;
    std::erase(names, "");
    if (!names.empty())
        facts.set("dynamic sizes", fmt::format("{}", fmt::join(names, ", ")));
    if (isSparse)
        facts.set("sparse", true);
    return facts;
}

const NodeExtra& extraOf(const Node& node)
{
    static const NodeExtra none;
    const auto* extra = dynamic_cast<const NodeExtra*>(node.native.get());
    return extra ? *extra : none;
}

const ValueExtra& extraOf(const Value& value)
{
    static const ValueExtra none;
    const auto* extra = dynamic_cast<const ValueExtra*>(value.native.get());
    return extra ? *extra : none;
}

} // namespace graft::onnx
