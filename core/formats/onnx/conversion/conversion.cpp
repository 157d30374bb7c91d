#include "core/formats/onnx/conversion/infinities.h"
#include "core/formats/onnx/conversion/source.h"
#include "core/formats/onnx/conversion/stored_sizes.h"
#include "core/formats/onnx/file/extras.h"
#include "core/formats/onnx/format.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/formats/tflite/conversion/assembly.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/graph/validate.h"

namespace graft::onnx {
namespace {

const Translation& translationOf(const Node& node, int opset)
{
    static const auto translations = [] {
        std::vector<Translation> all;
        for (const auto group : {arithmeticTranslations, reductionTranslations, layerTranslations, movementTranslations,
                                 indexingTranslations})
            append(all, group());
        return byEachName(all);
    }();
    if (const std::string& domain = extraOf(node).domain; !domain.empty())
        fail("it is a function, or an op of the domain {}", domain);
    if (!extraOf(node).bodies.empty())
        fail("loops and conditions are not converted");
    if (node.op.starts_with("Random") || (node.op != "Dropout" && node.attributes.integer("training_mode") != 0))
        fail("it is random, or in training mode. Export the model for inference");
    if (opset < 7 && node.attributes.find("axis") && node.attributes.integer("broadcast") != 0)
        fail("it broadcasts as only opsets before 7 did");
    if (!translations.contains(node.op))
        fail("Graft has no TFLite form for it");
    return translations.at(node.op);
}

void requireKernel(const Source& source)
{
    using enum DType;
    const DType dtype = source.input(source.node.op == "Where" ? 1 : 0).dtype;
    const Takes takes = source.translation.takes;
    const bool isNumber = dtype == Float32 || (takes != Takes::Floats && (dtype == Int32 || dtype == Int64));
    const bool isOther = contains(std::array{Int16, Int8, UInt8, Bool}, dtype) || source.node.op.starts_with("Cast");
    if (!isNumber && !(takes == Takes::Anything && isOther))
        fail("TFLite has no {} kernel for it", nameOf(dtype));
}

/// ONNX computes sizes in int64, for which devices have few kernels. Sizes fit into int32.
void narrowSizes(Source& source)
{
    static const auto moves =
        wordsOf("Concat Gather Slice Squeeze Unsqueeze Reshape Flatten Transpose Expand Tile Range Where Min Max "
                "Equal Less LessOrEqual Greater GreaterOrEqual");
    Draft& draft = source.draft;
    const bool isOfSizes = source.analysis.of(source.node.outputs.front()).numbers.has_value();
    const bool readsOneList = contains(wordsOf("Gather Slice Squeeze Unsqueeze Reshape Expand Tile"), source.node.op);
    const auto data = std::span(source.tensors).first(readsOneList ? 1 : source.tensors.size());
    const auto isWide = [&](ValueId id) { return id != noValue && draft.type(id).dtype == DType::Int64; };
    if ((!isOfSizes && !contains(moves, source.node.op)) || source.node.op == "Shape" ||
        std::ranges::any_of(data, [&](ValueId id) { return isWide(id) && !draft.isNarrow(id); }))
        return;
    for (ValueId& id : data)
        id = isWide(id) ? draft.cast(id, DType::Int32) : id;
}

class Converter {
public:
    explicit Converter(const Graph& graph)
        : m_graph(graph), m_analysis(Analysis::of(graph)), m_infinite(reachedByInfinity(graph))
    {
    }

    void translate(Draft& draft, NodeId id)
    {
        const Node& node = m_graph.node(id);
        if (const auto known = knownResult(node)) {
            draft.define(node.outputs.front(), draft.add(*known));
            return;
        }
        Source source{{m_analysis, node, opsetOf(m_graph)},  draft, id,
                      translationOf(node, opsetOf(m_graph)), {},    m_warnings};
        for (const ValueId input : node.inputs) {
            if (input != noValue && m_graph.value(input).storage == Storage::Encoded)
                fail("Graft cannot read the constant '{}'", labelOf(m_graph, input));
            source.tensors.push_back(input == noValue ? noValue
                                                      : draft.tensorOf(input, [&](ValueId value) -> const Value& {
                                                            return m_graph.value(value);
                                                        }));
            if (node.op == "Equal" && m_infinite.contains(input))
                source.tensors.back() = withInfinitiesRestored(draft, source.tensors.back());
        }
        // A type or a rank is unknown after an op that is itself in the way.
        if (source.input(0).dtype == DType::Unknown && m_isBlocked)
            return;
        requireKernel(source);
        // It says what is wrong with a node whose inputs do not suit it.
        m_analysis.resultsOf(node);
        narrowSizes(source);
        define(source, source.translation.translate(source));
    }

    Model convert(tflite::Purpose purpose) &&
    {
        Model model = tflite::convert(m_graph, purpose, [&](Draft& draft, NodeId id) {
            try {
                translate(draft, id);
            } catch (const RankUnknown&) {
                if (!std::exchange(m_isBlocked, true))
                    throw;
            } catch (const Error&) {
                m_isBlocked = true;
                throw;
            }
        });
        std::erase_if(m_warnings, [&](const Diagnostic& warning) { return !model.graph(0).has(warning.node); });
        model.warnings = withoutRepeats(m_warnings);
        return model;
    }

private:
    /// Of an op that needs no translation, since its result is a list of static sizes or has no elements.
    std::optional<Value> knownResult(const Node& node)
    {
        if (node.kind == Kind::Opaque || node.outputs.size() != 1)
            return std::nullopt;
        const Known& known = m_analysis.of(node.outputs.front());
        if (known.type().isStatic() && contains(known.type().shape, 0) && !m_graph.isPinned(node.outputs.front()))
            return Value{.type = known.type(), .data = Buffer()};
        const auto numbers = known.constant();
        if (!numbers || numbers->empty())
            return std::nullopt;
        return Value{.type = known.type(), .data = storedAs(known.dtype, *numbers)};
    }

    void define(const Source& source, const Tensors& results) const
    {
        for (std::size_t slot = 0; slot < source.node.outputs.size(); ++slot) {
            const ValueId output = source.node.outputs[slot];
            if (slot >= results.size() && !m_graph.isUsed(output))
                continue;
            if (slot >= results.size())
                fail("its result {} has no TFLite form", slot + 1);
            const TensorType type = source.result(slot);
            if (contains(type.shape, 0) && m_graph.isUsed(output))
                fail("TFLite's kernels do not give empty tensors");
            source.draft.refine(results[slot], type);
            const bool restores = m_graph.isPinned(output) && m_infinite.contains(output);
            source.draft.define(output, restores ? withInfinitiesRestored(source.draft, results[slot])
                                                 : source.draft.cast(results[slot], type.dtype));
        }
    }

    const Graph& m_graph;
    Analysis m_analysis;
    std::unordered_set<ValueId> m_infinite;
    Diagnostics m_warnings;
    bool m_isBlocked = false;
};

} // namespace

ValueId Source::tensor(std::size_t slot) const
{
    if (!has(slot))
        fail("it has too few inputs");
    if (contains(draft.type(tensors[slot]).shape, 0))
        fail("TFLite's kernels do not take empty tensors");
    return tensors[slot];
}

Shape Source::resultShape(std::size_t slot) const
{
    if (!result(slot).ranked)
        throw RankUnknown();
    return result(slot).shape;
}

Model toTflite(const Graph& source, Conversion::Purpose purpose)
{
    if (const auto defect = findDefect(source))
        fail("{}", *defect);
    for (const ValueId input : source.inputs()) {
        if (const TensorType& type = source.type(input); !type.ranked || bitWidth(type.dtype) < 8)
            fail("the input '{}' is {}, and TFLite needs a tensor of numbers whose rank is known",
                 labelOf(source, input), typeText(type));
    }
    Model model = Converter(source).convert(purpose);
    model = model.withGraph(0, withSizesThatFit(model.graph(0)));
    const auto* extra = dynamic_cast<const GraphExtra*>(source.native());
    if (const auto count = extra ? std::ssize(extra->model->properties()) : 0; count > 0)
        warn(model.warnings, "left-out", "The conversion left out the model's metadata, which has {}.",
             countText(count, "key"));
    return model;
}

} // namespace graft::onnx
