#include "views/panels/inspector_pages.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "core/outline/cost_table.h"
#include "views/scene/text.h"

#include <fmt/format.h>
#include <map>

namespace graft {
namespace {

using Section = InspectorPage::Section;

/// A tensor may have thousands of readers.
constexpr std::size_t mostRows = 200;

void addAttributes(Section& section, const Attributes& attributes)
{
    for (const auto& [name, value] : attributes.entries())
        section.rows.push_back({shown(name), shown(attributeText(value))});
}

/// "scale 0.0235, zero −128", or "32 scales".
std::string briefScales(const Quantization& quantization)
{
    return quantization.isPerAxis()
               ? countText(std::ssize(quantization.scales), "scale")
               : fmt::format("scale {:.4g}, zero {}", quantization.scales.front(), quantization.zeroPoint());
}

/// The name as a link, and the type and the scales below it.
void addTensor(Section& section, const Model& model, std::size_t index, const std::string& label, ValueId id)
{
    const Graph& graph = model.graph(index);
    if (id == noValue || section.rows.size() >= mostRows)
        return;
    const std::string detail = constantText(graph, id, 8).value_or(typeText(graph.value(id).declaredType()));
    const Quantization& quantization = graph.value(id).quantization;
    const QString scales = quantization.empty() ? "" : '\n' + shown(briefScales(quantization));
    section.rows.push_back(
        {shown(label), shown(labelOf(graph, id)), Location{index, {.value = id}}, shown(detail) + scales});
}

void addOp(Section& section, const Graph& graph, std::size_t index, NodeId id)
{
    if (id != noNode && section.rows.size() < mostRows)
        section.rows.push_back({shown(graph.node(id).op), shown(labelOf(graph, id)), Location{index, {.node = id}}});
}

InspectorPage describeOp(const Model& model, std::size_t index, NodeId id)
{
    const Graph& graph = model.graph(index);
    const Node& node = graph.node(id);
    Section attributes{"Attributes"};
    addAttributes(attributes, graph.dialect().decodedAttributes(node));
    addAttributes(attributes, node.native ? node.native->describe() : Attributes{});
    Section calls{"Runs"};
    for (const Call& call : callsOf(model, node))
        calls.rows.push_back({shown(call.title), graphTitle(model, call.graph), Location{call.graph},
                              shown(fmt::format("subgraph {}, {}", call.graph,
                                                countText(std::ssize(model.graph(call.graph).order()), "op")))});
    Section inputs{"Inputs"};
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        addTensor(inputs, model, index, inputRole(graph, node, slot), node.inputs[slot]);
    Section outputs{"Outputs"};
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot)
        addTensor(outputs, model, index, outputRole(node, slot), node.outputs[slot]);
    Section intermediates{"Intermediates"};
    for (std::size_t slot = 0; slot < node.intermediates.size(); ++slot)
        addTensor(intermediates, model, index, std::to_string(slot), node.intermediates[slot]);
    Section controls{"Runs after"};
    for (const ValueId control : node.controls)
        addTensor(controls, model, index, "", control);
    const auto position = std::ranges::find(graph.order(), id) - graph.order().begin();
    return {shown(node.op),
            QString("Node number %1 in %2").arg(position).arg(graphTitle(model, index)),
            {},
            {attributes, calls, inputs, controls, outputs, intermediates}};
}

Section describeQuantization(const Quantization& quantization)
{
    Section section{"Quantization"};
    const auto add = [&](const char* label, const Attributes::Value& numbers, std::size_t count) {
        const QString text = shown(attributeText(numbers));
        if (count > 0)
            section.rows.push_back({label, count == 1 ? text.mid(1, text.size() - 2) : text});
    };
    const auto addReals = [&](const char* label, const std::vector<float>& numbers) {
        add(label, std::vector<double>(numbers.begin(), numbers.end()), numbers.size());
    };
    addReals("scale", quantization.scales);
    add("zero point", quantization.zeroPoints, quantization.zeroPoints.size());
    if (quantization.isPerAxis())
        section.rows.push_back({"axis", QString::number(quantization.axis)});
    addReals("min", quantization.min);
    addReals("max", quantization.max);
    return section;
}

/// The tensors outside a subgraph that stand for one of its inputs, and the keys that signatures give it.
Section describeBindings(const Model& model, std::size_t index, ValueId id)
{
    Section section{"Known outside as"};
    for (const Signature& signature : model.signatures) {
        for (const auto* ports : {&signature.inputs, &signature.outputs}) {
            for (const auto& [key, value] : *ports) {
                if (signature.graph == index && value == id)
                    section.rows.push_back({shown(signature.key), shown(key)});
            }
        }
    }
    const std::vector<ValueId>& inputs = model.graph(index).inputs();
    const auto slot = static_cast<std::size_t>(std::ranges::find(inputs, id) - inputs.begin());
    for (std::size_t outer = 0; index != 0 && slot < inputs.size() && outer < model.graphs.size(); ++outer) {
        for (const NodeId caller : model.graph(outer).order()) {
            const Node& node = model.graph(outer).node(caller);
            for (const Call& call : callsOf(model, node)) {
                if (call.graph == index && call.firstArgument && *call.firstArgument + slot < node.inputs.size())
                    addTensor(section, model, outer, node.op, node.inputs[*call.firstArgument + slot]);
            }
        }
    }
    return section;
}

InspectorPage describeTensor(const Model& model, std::size_t index, ValueId id)
{
    const Graph& graph = model.graph(index);
    const Value& value = graph.value(id);
    const TensorType type = value.declaredType();
    Section facts{"Tensor",
                  {{"name", shown(value.name)},
                   {"type", shown(nameOf(type.dtype))},
                   {"shape", type.ranked ? shown(shapeText(type.shape)) : "unknown"}}};
    if (value.data)
        facts.rows.push_back({"size", shown(byteText(std::ssize(*value.data)))});
    if (const auto numbers = constantText(graph, id, 16))
        facts.rows.push_back({"value", shown(*numbers)});
    addAttributes(facts, value.native ? value.native->describe() : Attributes{});
    const Attributes indices = graph.dialect().indicesInFile(graph, id);
    for (const auto& [name, number] : indices.entries())
        facts.rows.push_back({shown(name).replace('_', ' '), shown(attributeText(number))});

    Section producer{"Written by"};
    addOp(producer, graph, index, graph.producer(id));
    std::vector<NodeId> readers = graph.readers(id);
    sortUnique(readers);
    Section users{QString("Read by %1").arg(shown(countText(std::ssize(readers), "op")))};
    for (const NodeId reader : readers)
        addOp(users, graph, index, reader);

    QString role = value.isConstant() ? "Constant" : "Tensor";
    if (contains(graph.inputs(), id) || contains(graph.outputs(), id))
        role = contains(graph.inputs(), id) ? "Input" : "Output";
    return {shown(labelOf(graph, id)),
            role + " in " + graphTitle(model, index),
            {},
            {facts, describeBindings(model, index, id), describeQuantization(value.quantization), producer, users}};
}

void addInterface(InspectorPage& page, const Model& model, std::size_t index)
{
    const Graph& graph = model.graph(index);
    for (const auto& [title, ioTensors] :
         {std::pair("Inputs", &graph.inputs()), std::pair("Outputs", &graph.outputs())}) {
        Section section{model.graphs.size() > 1 ? title + (" of " + graphTitle(model, index)) : title};
        for (std::size_t slot = 0; slot < ioTensors->size(); ++slot) {
            addTensor(section, model, index, std::to_string(slot), (*ioTensors)[slot]);
            if (const auto stated = formatOf(model).inputMetadata(model, index, (*ioTensors)[slot]);
                !stated.means.empty())
                section.rows.push_back(
                    {"normalization", shown(stated.normalizationText()), {}, shown(stated.rangeText())});
        }
        page.sections.push_back(std::move(section));
    }
    for (const Signature& signature : model.signatures) {
        if (signature.graph != index)
            continue;
        Section section{"Signature " + shown(signature.key)};
        for (const auto* ports : {&signature.inputs, &signature.outputs}) {
            for (const auto& [key, value] : *ports)
                section.rows.push_back({shown(key), shown(labelOf(graph, value)), Location{index, {.value = value}}});
        }
        page.sections.push_back(std::move(section));
    }
}

InspectorPage describeModel(const Model& model, const QString& name, std::size_t index)
{
    const ModelSize size = sizeOf(model);
    InspectorPage page{name, shown(fmt::format("{} · {} · {} of weights", model.graph(0).dialect().formatName(),
                                               countText(size.ops, "op"), byteText(size.weightBytes)))};
    page.warnings = allShown(messagesOf(model.warnings));
    addInterface(page, model, index);

    Section subgraphs{"Subgraphs"};
    for (std::size_t other = 0; model.graphs.size() > 1 && other < std::min(model.graphs.size(), mostRows); ++other)
        subgraphs.rows.push_back({QString::number(other), graphTitle(model, other), Location{other}});
    Section metadata{"Metadata"};
    addAttributes(metadata, model.native ? model.native->describe() : Attributes{});
    Section ops{"Operators"};
    for (const auto& [op, count] : opCounts(model))
        ops.rows.push_back({shown(op), QString::number(count)});
    page.sections.insert(page.sections.end(), {subgraphs, metadata, ops});
    return page;
}

} // namespace

InspectorPage describe(const Model& model, const QString& modelName, const Location& location)
{
    const Graph& graph = model.graph(location.graph);
    if (graph.has(location.target.node))
        return describeOp(model, location.graph, location.target.node);
    if (graph.has(location.target.value))
        return describeTensor(model, location.graph, location.target.value);
    return describeModel(model, modelName, location.graph);
}

InspectorPage describe(const Structure& structure, std::size_t index, const Group& group)
{
    const Outline& outline = structure.outline(index);
    const Graph& graph = *outline.graph;
    Cost cost;
    const GraphCosts& costs = structure.costs.graphs.at(index);
    for (const OpCost& op : costs.ops) {
        if (group.range.holds(outline.placeOf(op.node)))
            cost.add(op.withBodies, costs.runs);
    }
    const Cost& total = structure.costs.total;
    const auto costRow = [&](const char* label, std::int64_t Cost::*amount, auto text) {
        return InspectorPage::Row{label,
                                  shown(text(cost.*amount) + " · " + shareText(shareOf(cost.*amount, total.*amount)))};
    };
    const Section costsSection{"Costs",
                               {costRow("multiply-adds", &Cost::multiplyAccumulates, amountText),
                                costRow("parameters", &Cost::parameters, amountText),
                                costRow("weights", &Cost::weightBytes, byteText)}};
    Section inputs{"Inputs"};
    for (const ValueId input : group.inputs)
        addTensor(inputs, structure.model, index, "", input);
    Section outputs{"Outputs"};
    std::map<std::string, int> counts;
    const auto isOutside = [&](NodeId reader) { return !group.range.holds(outline.placeOf(reader)); };
    for (const NodeId id : std::span(outline.order).subspan(group.range.begin, group.range.size())) {
        ++counts[graph.node(id).op];
        for (const ValueId output : graph.node(id).outputs) {
            if (graph.isPinned(output) || std::ranges::any_of(graph.readers(output), isOutside))
                addTensor(outputs, structure.model, index, "", output);
        }
    }
    Section ops{"Operators"};
    for (const auto& [op, count] : counts)
        ops.rows.push_back({shown(op), QString::number(count)});
    std::ranges::stable_sort(ops.rows, std::greater(), [](const InspectorPage::Row& row) { return row.text.toInt(); });
    const std::size_t copies = outline.copiesOf(group).size();
    return {shown(group.title()),
            shown(fmt::format("A group of {}{}", countText(group.ops, "op"),
                              copies > 1 ? fmt::format(", one of {} copies", copies) : "")),
            {},
            {costsSection, ops, inputs, outputs}};
}

ValueId constantAt(const Graph& graph, const Target& target)
{
    ValueId largest = storedWeights(graph, target.value);
    for (const ValueId input : graph.has(target.node) ? graph.node(target.node).inputs : std::vector<ValueId>{}) {
        const ValueId stored = storedWeights(graph, input);
        if (stored != noValue &&
            (largest == noValue || graph.value(stored).data->size() > graph.value(largest).data->size()))
            largest = stored;
    }
    return largest;
}

QString graphTitle(const Model& model, std::size_t graph)
{
    const std::string& name = model.graph(graph).name();
    if (!name.empty())
        return shown(name);
    return graph == 0 ? "main" : QString("subgraph %1").arg(graph);
}

} // namespace graft
