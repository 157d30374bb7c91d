// The command that shows what tensors hold: run.

#include "app/cli/output.h"
#include "core/edits/interface.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/probe/recording.h"

namespace graft::cli {
namespace {

QJsonObject jsonTrack(const Model& model, const Recording::Track& track)
{
    const Statistics& statistics = track.statistics;
    const auto ifAny = [&](double number) {
        return track.count > statistics.notFinite ? QJsonValue(number) : QJsonValue();
    };
    QJsonObject json{{"name", jsonText(labelOf(model.graph(track.graph), track.tensor))},
                     {"subgraph", static_cast<qint64>(track.graph)},
                     {"shape", track.shape ? QJsonValue(jsonInts(*track.shape)) : QJsonValue()},
                     {"min", ifAny(statistics.min)},
                     {"max", ifAny(statistics.max)},
                     {"mean", ifAny(statistics.mean)},
                     {"deviation", ifAny(statistics.deviation)},
                     {"zeros", static_cast<qint64>(statistics.zeros)},
                     {"not_finite", static_cast<qint64>(statistics.notFinite)}};
    QJsonArray classes;
    for (const auto& [index, score, label] : track.classes)
        classes.append(QJsonObject{{"index", static_cast<qint64>(index)},
                                   {"score", score},
                                   {"label", label.empty() ? QJsonValue() : jsonText(label)}});
    if (!classes.isEmpty())
        json["best_classes"] = classes;
    return json;
}

void sayRecording(const Recording& recording, const Model& model, std::size_t index, const std::string& source)
{
    say("{} of {}", countText(recording.samples, "sample"), source);
    for (const Recording::Track& track : recording.tracks) {
        say("{}: {}, {}", shortened(labelOf(model.graph(track.graph), track.tensor)),
            track.shape ? shapeText(*track.shape) : "of several shapes", statisticsText(track.statistics, track.count));
        if (!track.classes.empty())
            say("  best for the first sample: {}", classesText(track.classes));
    }
    if (recording.firstNotFinite != noNode)
        say("The first op that gives NaN or infinity is {}.", opText(model, index, recording.firstNotFinite));
}

} // namespace

Status run(const Arguments& arguments)
{
    if (!arguments.output.empty() && extensionOf(arguments.output) != ".npz")
        failFully("Cannot write {}: the name of a file of arrays must end in .npz.", arguments.output);
    const Model model = chosenSession(arguments).model();
    const Dataset data = arguments.choices.data.open().value_or(Dataset::random(arguments.choices.data.format));
    // Values that rest on a guess of the pictures' range would mislead.
    data.settledFormat(model);
    std::vector<Entry> entries = data.fittingEntries(model);
    std::vector<std::pair<std::size_t, ValueId>> asked;
    for (const std::string& name : arguments.tensors) {
        const auto tensor = withFile("run", arguments.model, [&] { return edits::tensorNamed(model, name); });
        std::erase_if(entries, [&](const Entry& entry) { return !feeds(model, entry, tensor.graph); });
        if (entries.empty())
            failFully("Cannot show '{}': it is in subgraph {}, and one signature that takes the data must run all the "
                      "tensors.",
                      name, tensor.graph);
        asked.emplace_back(tensor.graph, tensor.value);
    }
    const Entry& entry = entries.front();
    TensorsByGraph tensors;
    const auto ask = [&](std::size_t graph, ValueId id) {
        const auto found = std::ranges::find(tensors, graph, &TensorsByGraph::value_type::first);
        if (found == tensors.end())
            tensors.push_back({graph, {id}});
        else if (!contains(found->second, id))
            found->second.push_back(id);
    };
    for (const ValueId id : valuesOf(entry.outputs))
        ask(entry.graph, id);
    for (const auto& [graph, id] : asked)
        ask(graph, id);
    Runtime runtime;
    const Recording recording = withFile("run", arguments.model, [&] {
        return record(runtime, model, entry, tensors, data, !arguments.output.empty());
    });

    QJsonArray tracks;
    for (const Recording::Track& track : recording.tracks)
        tracks.append(jsonTrack(model, track));
    const NodeId culprit = recording.firstNotFinite;
    QJsonObject report{{"samples", qint64{recording.samples}},
                       {"subgraph", static_cast<qint64>(entry.graph)},
                       {"tensors", tracks},
                       {"first_not_finite", culprit == noNode ? QJsonValue() : OpsInJson(model)(entry.graph, culprit)}};
    Diagnostics warnings = data.warnings(model);
    append(warnings, unusedDataFlags(arguments.choices.data, model, model));
    if (!arguments.json)
        sayRecording(recording, model, entry.graph, data.description(model));
    if (!arguments.output.empty()) {
        const Buffer file = withFile("write", arguments.output, [&] { return npzOf(recording, model); });
        reportAndCommit(arguments, report, {std::ssize(file), warnings},
                        {withFile("write", arguments.output, [&] { return PendingFile(arguments.output, {file}); })});
        return Status::Done;
    }
    printWarnings(warnings);
    addWarnings(report, warnings);
    if (arguments.json)
        printJson(report);
    return Status::Done;
}

} // namespace graft::cli
