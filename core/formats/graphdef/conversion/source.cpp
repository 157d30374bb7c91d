#include "core/formats/graphdef/conversion/source.h"

#include "core/formats/graphdef/attributes.h"
#include "core/formats/graphdef/encoding.h"
#include "core/formats/graphdef/op_table.h"
#include "core/formats/graphdef/settings.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

namespace graft::graphdef {
namespace {

struct Row {
    Translation translation;
    std::string_view target;
};

const Row* rowOf(std::string_view op)
{
    static const auto rows = [] {
        std::unordered_map<std::string_view, Row> all;
        for (const auto group : {arithmeticTranslations, layerTranslations, movementTranslations}) {
            for (const Translation& translation : group()) {
                for (const std::string_view word : wordsOf(translation.names))
                    all[word.substr(0, word.find('='))] = {translation, word.substr(word.find('=') + 1)};
            }
        }
        return all;
    }();
    const auto found = rows.find(op);
    return found == rows.end() ? nullptr : &found->second;
}

[[noreturn]] void refuse(const Node& node)
{
    if (isVariable(node.op) || node.op == "ReadVariableOp")
        fail("its weights are not in the file. {}", howToFreeze);
    if (opInfo(node.op).family == Family::Control)
        fail("loops, conditions and calls are not converted");
    if (node.op == "RandomUniform")
        fail("it is random. If it is dropout, the rule remove-dropout takes it out");
    fail("Graft has no TFLite form for it");
}

} // namespace

const Translation* translationOf(std::string_view op)
{
    return rowOf(op) ? &rowOf(op)->translation : nullptr;
}

void translate(Draft& draft, const Node& node, const Draft::Lookup& lookup)
{
    const Row* row = rowOf(node.op);
    if (!row)
        refuse(node);
    Source source{draft, node, {}, row->target};
    for (const ValueId input : node.inputs)
        source.inputs.push_back(draft.tensorOf(input, lookup));
    const Tensors results = row->translation.translate(source);
    if (results.size() < node.outputs.size())
        fail("only its first result has a TFLite form");
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot)
        draft.define(node.outputs[slot], results[slot]);
}

ValueId Source::input(std::size_t slot) const
{
    if (slot >= inputs.size())
        fail("it has too few inputs");
    return inputs[slot];
}

std::int64_t Source::axis(std::size_t slot) const
{
    const auto numbers = draft.knownInts(input(slot));
    if (!numbers || numbers->size() != 1)
        fail("its axis is not a constant");
    return numbers->front();
}

Attributes Source::copied(std::string_view names) const
{
    Attributes options;
    for (const std::string_view name : wordsOf(names)) {
        const Attributes::Value* setting = node.attributes.find(name);
        if (setting && (std::holds_alternative<bool>(*setting) || std::holds_alternative<std::int64_t>(*setting)))
            options.set(name, *setting);
    }
    return options;
}

DType Source::dtype(std::string_view attribute, DType fallback) const
{
    return node.attributes.find(attribute) ? dtypeIn(node.attributes, attribute) : fallback;
}

ValueId inChannelsLast(const Source& source, ValueId image, const std::function<ValueId(ValueId)>& run)
{
    if (!isChannelsFirst(source.node))
        return run(image);
    return source.draft.op("TRANSPOSE",
                           {run(source.draft.transposed(image, toChannelsLast)), source.draft.ints(toChannelsFirst)});
}

} // namespace graft::graphdef
