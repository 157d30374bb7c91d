// The commands that only read: info, rules and matches.

#include "app/cli/output.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/graph/print.h"
#include "core/inspect/costs.h"
#include "core/io/bundle.h"
#include "core/io/format.h"
#include "core/notation/pattern.h"
#include "core/rewrite/catalog.h"
#include "core/rewrite/driver.h"
#include "core/session/survey.h"
#include "views/scene/text.h"

namespace graft::cli {
namespace {

QJsonObject jsonTensor(const Graph& graph, ValueId id)
{
    const Value& value = graph.value(id);
    const TensorType type = value.declaredType();
    QJsonObject tensor{{"name", jsonText(value.name)},
                       {"type", jsonText(nameOf(type.dtype))},
                       {"shape", type.ranked ? QJsonValue(jsonInts(type.shape)) : QJsonValue()}};
    if (value.quantization.scales.size() == 1) {
        tensor["scale"] = value.quantization.scales.front();
        tensor["zero_point"] = qint64{value.quantization.zeroPoint()};
    }
    const Attributes indices = graph.dialect().indicesInFile(graph, id);
    for (const auto& [name, index] : indices.entries())
        tensor[jsonText(name)] = qint64{indices.integer(name)};
    return tensor;
}

QJsonArray jsonTensors(const Graph& graph, const std::vector<ValueId>& ids)
{
    QJsonArray tensors;
    for (const ValueId id : ids)
        tensors.append(jsonTensor(graph, id));
    return tensors;
}

QJsonObject jsonPortTensors(const Graph& graph, const std::vector<Signature::Port>& ports)
{
    QJsonObject tensors;
    for (const auto& [key, value] : ports)
        tensors[jsonText(key)] = jsonTensor(graph, value);
    return tensors;
}

QJsonObject jsonCosts(const Model& model, std::size_t index)
{
    const Cost total = costsOf(model, index).total;
    return {{"parameters", qint64{total.parameters}},
            {"weight_bytes", qint64{total.weightBytes}},
            {"multiply_adds", qint64{total.multiplyAccumulates}},
            {"peak_activation_bytes", qint64{total.liveBytes}}};
}

QJsonObject jsonPorts(const Graph& graph, const std::vector<Signature::Port>& ports)
{
    QJsonObject names;
    for (const auto& [key, value] : ports)
        names[jsonText(key)] = jsonText(graph.value(value).name);
    return names;
}

QJsonObject jsonInfo(const Model& model)
{
    QJsonObject report = jsonSize(sizeOf(model));
    const Graph& main = model.graph(0);
    report["format"] = jsonText(main.dialect().formatName());
    QJsonArray inputs = jsonTensors(main, main.inputs());
    for (qsizetype slot = 0; slot < inputs.size(); ++slot) {
        const auto stated = formatOf(model).inputMetadata(model, 0, main.inputs()[static_cast<std::size_t>(slot)]);
        QJsonObject input = inputs[slot].toObject();
        if (!stated.means.empty())
            input["normalization"] =
                QJsonObject{{"mean", jsonFloats(stated.means)}, {"std", jsonFloats(stated.deviations)}};
        inputs[slot] = input;
    }
    report["inputs"] = inputs;
    report["outputs"] = jsonTensors(main, main.outputs());
    QJsonArray subgraphs;
    for (const auto& graph : model.graphs)
        subgraphs.append(
            QJsonObject{{"name", jsonText(graph->name())}, {"operators", qint64{std::ssize(graph->order())}}});
    report["subgraphs"] = subgraphs;
    QJsonArray signatures;
    for (const Signature& signature : model.signatures) {
        const Graph& graph = model.graph(signature.graph);
        signatures.append(QJsonObject{{"key", jsonText(signature.key)},
                                      {"subgraph", static_cast<qint64>(signature.graph)},
                                      {"inputs", jsonPorts(graph, signature.inputs)},
                                      {"outputs", jsonPorts(graph, signature.outputs)},
                                      {"input_tensors", jsonPortTensors(graph, signature.inputs)},
                                      {"output_tensors", jsonPortTensors(graph, signature.outputs)},
                                      {"costs", jsonCosts(model, signature.graph)}});
    }
    report["signatures"] = signatures;
    report["costs"] = jsonCosts(model, 0);
    report["oldest_runtime"] = jsonOldestRuntime(model);
    QJsonObject counts;
    for (const auto& [op, count] : opCounts(model))
        counts[jsonText(op)] = qint64{count};
    report["operator_counts"] = counts;
    addWarnings(report, model.warnings);
    return report;
}

void sayTensors(std::string_view title, const Model& model, const std::vector<ValueId>& ids)
{
    const Graph& graph = model.graph(0);
    say("");
    say("{}", title);
    for (const ValueId id : ids) {
        say("  {}: {}", labelOf(graph, id), encodingText(graph.value(id)));
        const TensorMetadata stated = formatOf(model).inputMetadata(model, 0, id);
        for (const std::string& text : {stated.normalizationText(), stated.rangeText()}) {
            if (!text.empty())
                say("    {}", text);
        }
    }
}

void saySignature(const Graph& graph, const Signature& signature)
{
    say("");
    say("Signature '{}' runs subgraph {}", signature.key, signature.graph);
    for (const auto& [side, ports] : {std::pair("in ", &signature.inputs), std::pair("out", &signature.outputs)}) {
        for (const auto& [key, value] : *ports)
            say("  {} {}: {}, as '{}'", side, key, encodingText(graph.value(value)), labelOf(graph, value));
    }
}

QJsonObject jsonSurvey(const Survey& survey)
{
    const OpsInJson jsonOp(survey.model);
    const auto jsonSite = [&](const Site& site) {
        QJsonObject json = jsonOp(site.graph, site.root);
        json["rule"] = jsonText(site.rule->name);
        return json;
    };
    QJsonArray matched;
    QJsonArray opened;
    for (const FoundMatch& found : survey.findings.matches) {
        QJsonObject entry = jsonSite(found.site);
        entry["summary"] = jsonText(found.match.summary);
        entry["fidelity"] = jsonText(nameOf(found.fidelity));
        entry["default"] = found.isDefault();
        if (found.opening)
            entry["after"] = jsonText(found.opening->rule->name);
        (otherOpener(found) ? opened : matched).append(entry);
    }
    QJsonArray missed;
    for (const NearMiss& nearMiss : survey.findings.nearMisses) {
        QJsonObject entry = jsonSite(nearMiss.site);
        entry["reason"] = jsonText(nearMiss.reason);
        missed.append(entry);
    }
    QJsonObject prices;
    for (const auto& [rule, price] : survey.prices)
        prices[jsonText(rule->name)] =
            QJsonObject{{"operators", qint64{price.after.ops - price.before.ops}},
                        {"weight_bytes", qint64{price.after.weightBytes - price.before.weightBytes}},
                        {"oldest_runtime", price.runtimeAfter.empty() ? QJsonValue() : jsonText(price.runtimeAfter)}};
    return {{"matches", matched}, {"opened", opened}, {"near_misses", missed}, {"prices", prices}};
}

void saySite(const Model& model, const Site& site, const std::string& text)
{
    say("{}: {}, at '{}'{}", site.rule->name, text, shortened(labelOf(model.graph(site.graph), site.root)),
        site.graph == 0 ? "" : fmt::format(" in subgraph {}", site.graph));
}

Status listOccurrences(const Arguments& arguments, const std::string& pattern)
{
    const Model model = chosenSession(arguments).model();
    printWarnings(model.warnings);
    std::vector<std::pair<std::size_t, notation::Occurrence>> found;
    try {
        found = notation::occurrencesOf(model, notation::parse(pattern));
    } catch (const Error& error) {
        failFully("Cannot use the pattern: {}.", error.what());
    }
    const OpsInJson jsonOp(model);
    QJsonArray list;
    for (const auto& [index, occurrence] : found) {
        const Graph& graph = model.graph(index);
        QJsonObject entry = jsonOp(index, occurrence.nodes.back());
        QJsonObject variables;
        std::string text;
        for (const auto& [name, id] : occurrence.variables) {
            variables[jsonText(name)] = jsonText(labelOf(graph, id));
            text += fmt::format(", {} is '{}'", name, shortened(labelOf(graph, id)));
        }
        entry["variables"] = variables;
        list.append(entry);
        if (!arguments.json)
            say("At '{}'{}{}", shortened(labelOf(graph, occurrence.nodes.back())),
                index == 0 ? "" : fmt::format(" in subgraph {}", index), text);
    }
    arguments.json ? printJson({{"matches", list}}) : say("{}", countText(std::ssize(found), "match", "matches"));
    return Status::Done;
}

} // namespace

Status info(const Arguments& arguments)
{
    Model model;
    try {
        model = chosenSession(arguments).model();
    } catch (const SeveralModels& bundle) {
        if (arguments.cuts())
            throw;
        arguments.json ? printJson({{"format", "bundle"}, {"models", jsonTexts(bundle.names())}})
                       : say("{}", bundle.what());
        return Status::Done;
    }
    printWarnings(model.warnings);
    if (arguments.json) {
        printJson(jsonInfo(model));
        return Status::Done;
    }
    const ModelSize size = sizeOf(model);
    const Graph& main = model.graph(0);
    say("{}: {}, {} in {}, {} of weights", arguments.model, main.dialect().formatName(), countText(size.ops, "op"),
        countText(std::ssize(model.graphs), "subgraph"), byteText(size.weightBytes));
    if (const auto oldest = tflite::oldestRuntime(model))
        say("{}", tflite::oldestRuntimeText(model, *oldest));
    const Attributes facts = model.native ? model.native->describe() : Attributes{};
    for (const auto& [name, value] : facts.entries())
        say("{}: {}", name, attributeText(value));
    sayTensors("Inputs", model, main.inputs());
    sayTensors("Outputs", model, main.outputs());
    for (const Signature& signature : model.signatures)
        saySignature(model.graph(signature.graph), signature);
    say("");
    say("Operators");
    for (const auto& [op, count] : opCounts(model))
        say("  {:>6}  {}", count, op);
    return Status::Done;
}

Status listRules(const Arguments& arguments)
{
    QJsonArray rules;
    for (const Rule* rule : arguments.choices.rules()) {
        rules.append(QJsonObject{{"name", jsonText(rule->name)},
                                 {"title", jsonText(rule->title)},
                                 {"description", jsonText(rule->description)},
                                 {"fidelity", jsonText(nameOf(rule->fidelity))},
                                 {"default", rule->isDefault},
                                 {"for_targets", rule->family == RuleFamily::Lowering}});
        if (!arguments.json)
            say("{:<24} {:<9} {:<8} {}", rule->name, nameOf(rule->fidelity),
                rule->isDefault ? "default" : (rule->family == RuleFamily::Lowering ? "target" : "optional"),
                rule->description);
    }
    if (arguments.json)
        printJson({{"rules", rules}});
    return Status::Done;
}

Status matches(const Arguments& arguments)
{
    if (arguments.pattern)
        return listOccurrences(arguments, *arguments.pattern);
    RuleList rules =
        arguments.rules.empty() ? arguments.choices.rules() : rulesNamed(arguments.rules, arguments.choices.own);
    for (const Rule* skipped : rulesNamed(arguments.choices.skipped, arguments.choices.own))
        std::erase(rules, skipped);
    const Model model = chosenSession(arguments).model();
    printWarnings(model.warnings);
    if (const auto data = arguments.choices.data.open())
        printWarnings(data->warnings(model));
    printWarnings(unusedDataFlags(arguments.choices.data, model, model));
    Runtime runtime;
    const RewriteOptions options{.evaluator = runtime.evaluator(),
                                 .settings = arguments.choices.settings(!arguments.rules.empty())};
    const Survey survey =
        withTrials(surveyOf(model, rules, arguments.choices, options), rules, arguments.choices, options);
    if (arguments.json) {
        printJson(jsonSurvey(survey));
        return Status::Done;
    }
    const Findings& findings = survey.findings;
    for (const FoundMatch& found : findings.matches)
        saySite(model, found.site,
                found.match.summary + (otherOpener(found) ? fmt::format(" (after {})", otherOpener(found)->name) : "") +
                    (found.isDefault() ? "" : " (not in the default set)"));
    for (const NearMiss& nearMiss : findings.nearMisses)
        saySite(model, nearMiss.site, "near miss: " + nearMiss.reason);
    for (const Rule* rule : rules) {
        if (const auto price = survey.prices.find(rule); price != survey.prices.end())
            say("{} everywhere: {}", rule->name, priceText(price->second).toStdString());
    }
    say("{}, {}", countText(std::ssize(findings.matches), "match", "matches"),
        countText(std::ssize(findings.nearMisses), "near miss", "near misses"));
    return Status::Done;
}

} // namespace graft::cli
