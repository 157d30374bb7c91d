#pragma once

#include "core/formats/tflite/quantize/options.h"
#include "core/graph/model.h"
#include "core/outline/cost_table.h"
#include "core/run/op_times.h"
#include "core/session/choices.h"

/// The commands of graft-cli. Each prints its report, and throws `Error` for input that it cannot use.
namespace graft::cli {

enum class Status : int { Done = 0, Negative = 1, BadInput = 2, CouldNotRun = 3 };

/// An edit that must keep its place among the others.
struct TypedEdit {
    /// The name of its flag.
    std::string kind;
    std::string target;
    std::string text;
};

struct Arguments {
    std::string model;
    std::string otherModel;
    std::string output;
    std::vector<std::string> rules;
    RuleChoices choices;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<std::string> renamings;
    std::vector<std::string> shapes;
    std::vector<std::string> channelsLast;
    std::vector<std::string> tensors;
    std::vector<TypedEdit> typedEdits;
    std::vector<std::string> signatures;
    std::vector<std::string> connections;
    std::vector<float> normalization;
    std::optional<std::string> pattern;
    std::string labels;
    std::string recipe;
    std::string recipeOutput;
    std::string report;
    std::string inputType;
    std::string outputType;
    quantize::Options quantizing;
    std::optional<std::size_t> worstCount;
    std::optional<std::int64_t> ram;
    std::optional<std::int64_t> flash;
    bool run = false;
    bool comparesValues = false;
    bool givesBits = false;
    bool json = false;
    bool noVerify = false;
    bool latency = false;
    bool isStrict = false;
    std::size_t subgraph = 0;
    std::optional<int> depth;
    std::string group;
    bool allCopies = false;
    SummedBy summedBy = SummedBy::Op;
    std::optional<Kernels> kernels;
    int threads = 1;
    bool dark = false;
    bool allEdges = false;
    bool highlight = false;
    bool isLeftToRight = false;
    bool showsNames = false;
    bool showsAttributes = false;

    /// Throws `Error` unless the model has the chosen subgraph.
    std::size_t subgraphIn(const Model& opened) const;
    bool cuts() const { return !inputs.empty() || !outputs.empty(); }
};

Status info(const Arguments& arguments);
Status outline(const Arguments& arguments);
Status costs(const Arguments& arguments);
Status run(const Arguments& arguments);
Status profile(const Arguments& arguments);
Status evaluate(const Arguments& arguments);
Status listRules(const Arguments& arguments);
Status matches(const Arguments& arguments);
Status optimize(const Arguments& arguments);
Status quantizeFile(const Arguments& arguments);
Status verify(const Arguments& arguments);
Status edit(const Arguments& arguments);
Status join(const Arguments& arguments);
Status diffFiles(const Arguments& arguments);
Status check(const Arguments& arguments);
Status convert(const Arguments& arguments);
Status render(const Arguments& arguments);

} // namespace graft::cli
