#include "core/outline/contents.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"

#include <fmt/format.h>

#include <ranges>
#include <unordered_map>

namespace graft {
namespace {

struct Term {
    /// In lower case and without underscores, so that one spelling serves all formats.
    std::string_view names;
    std::string_view text;
    int weight = 0;
};

constexpr int motifWeight = 5;
constexpr int layerWeight = 4;

const Term* termFor(std::string_view op)
{
    static const auto terms = byEachName<Term>({
        {"conv2d", "conv", layerWeight},
        {"depthwiseconv2d depthwiseconv2dnative", "depthwise", layerWeight},
        {"transposeconv conv2dbackpropinput", "transposed conv", layerWeight},
        {"fullyconnected matmul", "dense", layerWeight},
        {"batchmatmul batchmatmulv2 batchmatmulv3", "matmul", layerWeight},
        {"unidirectionalsequencelstm bidirectionalsequencelstm lstm", "LSTM", motifWeight},
        {"nonmaxsuppressionv4 nonmaxsuppressionv5 nonmaxsuppressionv3", "NMS", motifWeight},
        {"resizebilinear resizenearestneighbor", "resize", 3},
        {"maxpool maxpool2d", "max pool", 3},
        {"avgpool averagepool2d", "average pool", 3},
        {"fusedbatchnorm fusedbatchnormv2 fusedbatchnormv3", "batch norm", 2},
        {"logistic sigmoid", "sigmoid", 2},
        {"gelu", "GELU", 2},
        {"prelu", "PReLU", 2},
        {"relu", "ReLU", 2},
        {"relu6", "ReLU6", 2},
        {"add addv2", "add", 2},
        {"concatenation concat concatv2", "concat", 2},
        {"stridedslice", "slice", 0},
        {"biasadd", "bias", 1},
    });
    std::string plain = lowerCase(op);
    std::erase(plain, '_');
    const auto found = terms.find(plain);
    return found == terms.end() ? nullptr : &found->second;
}

int weightOf(Family family)
{
    switch (family) {
    case Family::Layer:
    case Family::Control:
    case Family::Custom:
        return layerWeight;
    case Family::Pool:
    case Family::Normalization:
    case Family::Activation:
        return 2;
    case Family::Arithmetic:
        return 1;
    default:
        return 0;
    }
}

/// Whether the result is multiplied with another activation, within a few ops.
bool weighsActivations(const Graph& graph, NodeId id)
{
    constexpr int mostHops = 4;
    for (int hop = 0; hop < mostHops; ++hop) {
        const std::vector<ValueId>& results = graph.node(id).outputs;
        if (results.empty() || !graph.has(results.front()) || graph.readers(results.front()).empty())
            return false;
        id = graph.readers(results.front()).front();
        if (const Node& reader = graph.node(id); graph.dialect().family(reader) == Family::Layer)
            return reader.inputs.size() > 1 && storedWeights(graph, reader.inputs[1]) == noValue;
    }
    return false;
}

/// Whether it is computed from a mean or a sum, within a few ops.
bool followsReduction(const Wiring& wiring, NodeId id, int hops = 4)
{
    if (id == noNode || hops == 0)
        return false;
    return wiring.typeOf(id).kind == Kind::Reduce ||
           std::ranges::any_of(wiring.readsOf(id) | std::views::take(2), [&](const Wiring::Read& read) {
               return followsReduction(wiring, read.source, hops - 1);
           });
}

bool gatesItsOwnInput(const Graph& graph, const Node& node)
{
    const NodeId reader = node.outputs.size() == 1 ? graph.soleReader(node.outputs.front()) : noNode;
    return reader != noNode && !node.inputs.empty() && graph.node(reader).kind == Kind::Mul &&
           contains(graph.node(reader).inputs, node.inputs.front());
}

constexpr Term silu{"", "SiLU", 2};

/// Some ops give away the pattern that they are in. Null for the rest.
const Term* motifAt(const Wiring& wiring, NodeId id, std::string_view word)
{
    const Graph& graph = wiring.graph();
    static constexpr Term attention{"", "attention", motifWeight};
    static constexpr Term norm{"", "layer norm", 3};
    if (word == "softmax" && weighsActivations(graph, id))
        return &attention;
    if (word == "rsqrt" && followsReduction(wiring, id))
        return &norm;
    return word == "sigmoid" && gatesItsOwnInput(graph, graph.node(id)) ? &silu : nullptr;
}

} // namespace

Contents::Contents(const Outline& outline, const Wiring& wiring)
{
    const Graph& graph = wiring.graph();
    std::unordered_map<std::string, std::uint32_t> byText;
    const auto numberOf = [&](const std::string& text, int weight) {
        const auto [entry, isNew] = byText.try_emplace(text, m_words.size());
        if (isNew)
            m_words.push_back({text, weight});
        return entry->second;
    };
    std::vector<std::uint32_t> byType;
    for (const Wiring::Type& type : wiring.types()) {
        std::string text = lowerCase(type.name);
        std::ranges::replace(text, '_', ' ');
        const Term* term = termFor(type.name);
        byType.push_back(term ? numberOf(std::string(term->text), term->weight)
                              : numberOf(text.empty() ? "op" : text, weightOf(type.family)));
    }
    m_wordAt.reserve(outline.order.size());
    for (const NodeId id : outline.order)
        m_wordAt.push_back(byType[wiring.op(id).type]);
    for (Place place = 0; const NodeId id : outline.order) {
        std::uint32_t& word = m_wordAt[place++];
        const std::string name =
            wiring.typeOf(id).family == Family::Control ? graph.dialect().compositeName(graph.node(id)) : "";
        const Term* motif = motifAt(wiring, id, m_words[word].text);
        if (!name.empty() || motif)
            word = motif ? numberOf(std::string(motif->text), motif->weight) : numberOf(name, motifWeight);
        if (motif == &silu)
            m_wordAt[outline.placeOf(graph.soleReader(graph.output(id)))] = numberOf("", -1);
    }
    m_counts.resize(m_words.size());
}

std::string Contents::of(PlaceRange range)
{
    constexpr std::size_t mostInOrder = 5;
    constexpr std::size_t mostCounted = 4;
    std::vector<std::uint32_t> present;
    std::array<std::size_t, motifWeight + 1> atLeast{};
    for (Place place = range.begin; place < range.end; ++place) {
        if (m_counts[m_wordAt[place]]++ == 0)
            present.push_back(m_wordAt[place]);
    }
    for (const std::uint32_t word : present) {
        for (std::size_t& count : atLeast | std::views::take(m_words[word].weight + 1))
            count += m_counts[word];
    }
    std::vector<std::string> parts;
    // A small block is told op by op, if need be without those that tell least.
    const auto least = std::ranges::find_if(atLeast, [](std::size_t count) { return count <= mostInOrder; });
    if (const auto weight = least - atLeast.begin();
        weight <= 3 && *least >= std::clamp<std::size_t>(atLeast[0], 1, 3)) {
        for (Place place = range.begin; place < range.end; ++place) {
            if (m_words[m_wordAt[place]].weight >= weight)
                parts.push_back(m_words[m_wordAt[place]].text);
        }
    } else {
        std::ranges::stable_sort(present, std::greater(),
                                 [&](std::uint32_t word) { return std::pair(m_words[word].weight, m_counts[word]); });
        const auto isSaid = [&](std::uint32_t word) { return m_words[word].weight >= 0; };
        for (const std::uint32_t word : present | std::views::filter(isSaid) | std::views::take(mostCounted))
            parts.push_back(m_counts[word] == 1 ? m_words[word].text
                                                : fmt::format("{} {}", m_counts[word], m_words[word].text));
    }
    for (const std::uint32_t word : present)
        m_counts[word] = 0;
    return fmt::format("{}", fmt::join(parts, ", "));
}

} // namespace graft
