#include "core/tflite/versions.h"

#include "core/tflite/extras.h"

#include <charconv>
#include <unordered_map>

namespace graft::tflite {
namespace {

struct Use {
    const Graph& graph;
    const Node& node;

    TensorType input(std::size_t slot) const
    {
        return slot < node.inputs.size() && graph.has(node.inputs[slot]) ? graph.type(node.inputs[slot])
                                                                         : TensorType{DType::Unknown};
    }
};

using Condition = bool (*)(const Use&);

struct Step {
    Condition holds;
    std::int32_t version;
};

template <DType Type, std::size_t Slot = 0>
bool takes(const Use& use)
{
    return use.input(Slot).dtype == Type;
}

template <DType Type>
bool gives(const Use& use)
{
    return use.graph.type(use.node.outputs.front()).dtype == Type;
}

template <std::size_t Rank>
bool rankAbove(const Use& use)
{
    return use.input(0).rank() > Rank;
}

bool always(const Use& /*use*/)
{
    return true;
}

bool broadcastsAboveRank4(const Use& use)
{
    return use.input(0).shape != use.input(1).shape && std::max(use.input(0).rank(), use.input(1).rank()) > 4;
}

bool isDilated(const Use& use)
{
    const Attributes& options = use.node.attributes;
    return options.integer("dilation_h_factor", 1) != 1 || options.integer("dilation_w_factor", 1) != 1;
}

bool samplesOffGrid(const Use& use)
{
    return use.node.attributes.integer("half_pixel_centers") != 0 || use.node.attributes.integer("align_corners") != 0;
}

bool keepsDims(const Use& use)
{
    return use.node.attributes.integer("keep_num_dims") != 0;
}

bool hasTwoInputs(const Use& use)
{
    return use.node.inputs.size() == 2;
}

bool hasActivation(const Use& use)
{
    return use.node.attributes.integer("fused_activation_function") != 0;
}

bool hasFourthInput(const Use& use)
{
    return use.input(3).dtype != DType::Unknown;
}

bool takesPerAxisInt8(const Use& use)
{
    return takes<DType::Int8>(use) && use.graph.value(use.node.inputs.front()).quantization.isPerAxis();
}

bool givesPerAxis(const Use& use)
{
    return use.graph.value(use.node.outputs.front()).quantization.isPerAxis();
}

/// For each op, the first step that holds gives the version. The facts are those of LiteRT's op_version.cc.
const std::unordered_map<std::string_view, std::vector<Step>>& versionSteps()
{
    using enum DType;
    static const std::vector<Step> minMax{{takes<Int16>, 4}, {broadcastsAboveRank4, 3}, {takes<Int8>, 2}};
    static const std::unordered_map<std::string_view, std::vector<Step>> steps{
        {"RELU", {{takes<Int16>, 3}, {takes<Int8>, 2}, {takes<UInt8>, 2}}},
        {"RELU6", {{takes<Int16>, 3}, {takes<Int8>, 2}}},
        {"PACK", {{takes<Int8>, 2}, {takes<Int16>, 3}, {takes<UInt32>, 4}}},
        {"RESIZE_NEAREST_NEIGHBOR", {{takes<Int16>, 4}, {samplesOffGrid, 3}, {takes<Int8>, 2}}},
        {"TRANSPOSE",
         {{takes<Float16>, 9},
          {rankAbove<6>, 8},
          {takes<BFloat16>, 8},
          {takes<Int4>, 7},
          {rankAbove<5>, 6},
          {takes<Int16>, 5},
          {rankAbove<4>, 4},
          {takes<Bool>, 3},
          {takes<Int8>, 2}}},
        {"DEQUANTIZE",
         {{takes<UInt4>, 8},
          {takes<Int2>, 7},
          {takes<Int4>, 6},
          {takes<Int16>, 3},
          {takes<Float16>, 3},
          {takesPerAxisInt8, 5},
          {takes<Int8>, 2}}},
        {"QUANTIZE", {{gives<UInt4>, 5}, {gives<Int4>, 4}, {givesPerAxis, 3}, {gives<Int16>, 2}}},
        {"BROADCAST_TO", {{takes<Int8>, 3}, {takes<Int16>, 3}, {always, 2}}},
        {"CONV_2D", {{takes<Int8>, 3}}},
        {"DEPTHWISE_CONV_2D", {{takes<Int8>, 3}, {isDilated, 2}}},
        {"TRANSPOSE_CONV", {{hasActivation, 4}, {hasFourthInput, 3}, {takes<Int8, 1>, 2}}},
        {"FULLY_CONNECTED", {{hasTwoInputs, 6}, {keepsDims, 5}, {takes<Int8>, 4}}},
        {"ADD", {{takes<Int64>, 4}, {takes<Int8>, 2}}},
        {"MUL", {{takes<Int64>, 5}, {takes<Int8>, 2}}},
        {"SUB", {{takes<Int64>, 4}, {broadcastsAboveRank4, 3}, {takes<Int8>, 2}}},
        {"DIV", {{broadcastsAboveRank4, 2}}},
        {"MINIMUM", minMax},
        {"MAXIMUM", minMax},
    };
    return steps;
}

/// The first runtime with each version of an op, from version 1 on. The facts are those of runtime_version.cc.
const std::unordered_map<std::string_view, std::vector<std::string_view>>& firstRuntimes()
{
    static const std::unordered_map<std::string_view, std::vector<std::string_view>> runtimes{
        {"RELU", {"1.5.0", "2.1.0", "2.5.0"}},
        {"RELU6", {"1.5.0", "1.14.0", "2.5.0"}},
        {"RELU_0_TO_1", {"2.10.0"}},
        {"HARD_SWISH", {"1.15.0"}},
        {"PACK", {"1.11.0", "1.14.0", "2.3.0", "2.13.0"}},
        {"RESIZE_NEAREST_NEIGHBOR", {"1.13.1", "1.14.0", "2.3.0", "2.4.0"}},
        {"TRANSPOSE", {"1.6.0", "1.14.0", "1.15.0", "2.3.0", "2.4.0", "2.12.0"}},
        {"DEPTHWISE_CONV_2D", {"1.5.0", "1.12.0", "1.14.0"}},
        {"TRANSPOSE_CONV", {"1.9.0", "2.2.0", "2.3.0", "2.13.0"}},
        {"FULLY_CONNECTED", {"1.5.0", "1.10.0", "1.14.0", "1.14.0", "2.0.0", "2.1.0"}},
        {"SUB", {"1.6.0", "1.14.0", "2.3.0"}},
        {"DIV", {"1.6.0", "2.3.0"}},
        {"MINIMUM", {"1.14.0", "1.14.0", "2.3.0"}},
        {"MAXIMUM", {"1.14.0", "1.14.0", "2.3.0"}},
    };
    return runtimes;
}

std::array<int, 3> releaseNumbers(std::string_view text)
{
    std::array<int, 3> numbers{};
    for (int& number : numbers) {
        std::from_chars(text.data(), text.data() + text.size(), number);
        text.remove_prefix(std::min(text.size(), std::min(text.find('.'), text.size()) + 1));
    }
    return numbers;
}

} // namespace

std::int32_t requiredVersion(const Graph& graph, const Node& node)
{
    const auto found = versionSteps().find(node.op);
    if (found == versionSteps().end())
        return 1;
    const Use use{graph, node};
    const auto step = std::ranges::find_if(found->second, [&](const Step& each) { return each.holds(use); });
    return step == found->second.end() ? 1 : step->version;
}

std::optional<std::string> newerRuntimeNeeded(const Model& model, std::string_view stated)
{
    std::string_view needed = stated;
    for (const auto& graph : model.graphs) {
        for (const NodeId id : graph->order()) {
            const auto runtimes = firstRuntimes().find(graph->node(id).op);
            const auto index = static_cast<std::size_t>(extraOf(graph->node(id)).code.version) - 1;
            if (runtimes != firstRuntimes().end() && index < runtimes->second.size())
                needed = std::ranges::max(needed, runtimes->second[index], {}, releaseNumbers);
        }
    }
    return needed == stated ? std::nullopt : std::optional<std::string>(needed);
}

} // namespace graft::tflite
