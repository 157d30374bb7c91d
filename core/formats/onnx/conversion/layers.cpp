// Matrix products, convolutions and pools.

#include "core/formats/onnx/conversion/spelling.h"
#include "core/formats/tflite/file/reflection.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/rewrite/patterns.h"

namespace graft::onnx {
namespace {

Tensors matrixProduct(const Source& source)
{
    Draft& draft = source.draft;
    const Graph& graph = source.analysis.graph();
    const std::size_t rank = source.rank(0);
    const NodeId maker = graph.producer(source.node.inputs.at(1));
    const bool hasWeights =
        draft.value(source.tensor(1)).isConstant() || (maker != noNode && graph.node(maker).op == "DequantizeLinear");
    if (source.rank(1) == 2 && (hasWeights || rank == 2))
        return {draft.op("FULLY_CONNECTED", {source.tensor(), draft.transposed(source.tensor(1), {1, 0}), noValue},
                         {{"keep_num_dims", rank != 2}})};
    const bool isRow = rank == 1;
    const bool isColumn = source.rank(1) == 1;
    const ValueId product = draft.op("BATCH_MATMUL", {withAxes(draft, source.tensor(), Ints(isRow ? 1 : 0, 0)),
                                                      withAxes(draft, source.tensor(1), Ints(isColumn ? 1 : 0, 1))});
    const auto last = std::ssize(shapeOf(draft, product)) - 1;
    Ints added(isRow ? 1 : 0, last - 1);
    added.resize(added.size() + (isColumn ? 1 : 0), last);
    return {withoutAxes(draft, product, added)};
}

Tensors generalProduct(const Source& source)
{
    Draft& draft = source.draft;
    const auto operand = [&](std::size_t slot, bool transposes) {
        return transposes ? draft.transposed(source.tensor(slot), {1, 0}) : source.tensor(slot);
    };
    const auto scaled = [&](ValueId id, std::string_view name) {
        const double factor = source.node.attributes.real(name, 1);
        return factor == 1 ? id : draft.op("MUL", {id, draft.scalar(static_cast<float>(factor))});
    };
    const ValueId product = scaled(draft.op("FULLY_CONNECTED", {operand(0, source.integer("transA") != 0),
                                                                operand(1, source.integer("transB") == 0), noValue}),
                                   "alpha");
    return {source.has(2) ? draft.op("ADD", {product, scaled(source.tensor(2), "beta")}) : product};
}

/// A node's window as TFLite slides it: over the height and width at least, so a sequence becomes one row.
class Slide {
public:
    explicit Slide(const Source& source)
        : window(source.window()),
          sizes(spatial(shapeOf(source.draft, source.tensor()))),
          results(spatial(source.resultShape())),
          m_source(source),
          m_isRow(sizes.size() == 1)
    {
        for (Ints* list :
             {&window.kernel, &window.strides, &window.dilations, &window.before, &window.after, &sizes, &results}) {
            if (m_isRow)
                list->insert(list->begin(), list == &window.before || list == &window.after ? 0 : 1);
        }
        if (sizes.size() > (source.node.op == "Conv" ? 3U : 2U))
            fail("TFLite has no such op over {} dimensions", sizes.size());
        if (contains(window.before, Symbols::unknown) && source.node.attributes.text("auto_pad") != "SAME_UPPER")
            fail("its padding depends on a dynamic size. Pin the sizes of the inputs first");
    }

    /// Whether TFLite's SAME puts the windows in the same places.
    bool isSame() const
    {
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
            const std::int64_t stride = window.strides[axis];
            const auto same = samePadding(sizes[axis], window.kernel[axis], stride, window.dilations[axis]);
            const bool endsAlike = sizes[axis] < 0 ? same && same->second == window.after[axis]
                                                   : results[axis] == (sizes[axis] + stride - 1) / stride;
            if (window.before[axis] != Symbols::unknown && !(endsAlike && same->first == window.before[axis]))
                return false;
        }
        return true;
    }

    /// For `padded`, with the channels last. With `ceil_mode`, the last window may need more than the node states.
    Ints amounts() const
    {
        Ints pairs{0, 0};
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
            if (window.before[axis] == Symbols::unknown ||
                (sizes[axis] < 0 && m_source.integer("ceil_mode") != 0 && window.strides[axis] > 1))
                fail("its padding depends on a dynamic size. Pin the sizes of the inputs first");
            const std::int64_t needed =
                (results[axis] - 1) * window.strides[axis] + window.reach(axis) - sizes[axis] - window.before[axis];
            append(pairs, std::array{window.before[axis],
                                     sizes[axis] < 0 ? window.after[axis] : std::max<std::int64_t>(needed, 0)});
        }
        append(pairs, std::array{0, 0});
        return pairs;
    }

    bool isPadded() const { return contains(window.before, Symbols::unknown) || std::ranges::max(amounts()) > 0; }

    Attributes options(bool usesSame) const
    {
        Attributes made{{"padding", tflite::enumerator("Padding", usesSame ? "SAME" : "VALID")}};
        const std::string_view letters = sizes.size() == 3 ? "dhw" : "hw";
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
            made.set(fmt::format("stride_{}", letters[axis]), window.strides[axis]);
            if (m_source.node.op == "Conv")
                made.set(fmt::format("dilation_{}_factor", letters[axis]), window.dilations[axis]);
            else if (window.dilations[axis] != 1)
                fail("TFLite has no dilation for it");
        }
        return made;
    }

    ValueId filter() const { return withAxes(m_source.draft, m_source.tensor(1), Ints(m_isRow ? 1 : 0, 2)); }

    ValueId over(const std::function<ValueId(ValueId)>& run) const
    {
        Draft& draft = m_source.draft;
        const Ints row(m_isRow ? 1 : 0, 1);
        return withAxisLast(draft, m_source.tensor(), 1,
                            [&](ValueId image) { return withoutAxes(draft, run(withAxes(draft, image, row)), row); });
    }

    Window window;
    Shape sizes;
    Shape results;

private:
    static Shape spatial(const Shape& shape) { return {shape.begin() + 2, shape.end()}; }

    const Source& m_source;
    bool m_isRow;
};

Tensors convolution(const Source& source)
{
    constexpr std::int64_t mostChannels = 1 << 24;
    Draft& draft = source.draft;
    const Slide slide(source);
    const Shape shape = staticShapeOf(draft, source.tensor(1));
    const std::int64_t groups = source.integer("group", 1);
    if (groups < 1 || shape[0] % groups != 0 || shape[0] > mostChannels || (groups > 1 && slide.sizes.size() == 3))
        fail("TFLite has no such groups of channels");
    const bool usesSame = slide.isPadded() && slide.isSame();
    Attributes options = slide.options(usesSame);
    std::pair<std::string_view, Ints> form{"CONV_2D", toChannelsLast};
    if (slide.sizes.size() == 3)
        form = {"CONV_3D", {2, 3, 4, 1, 0}};
    if (groups > 1 && shape[1] == 1) {
        form = {"DEPTHWISE_CONV_2D", {1, 2, 3, 0}};
        options.set("depth_multiplier", shape[0] / groups);
    }
    const ValueId filter = draft.transposed(slide.filter(), form.second);
    const ValueId bias =
        source.has(2)
            ? source.tensor(2)
            : draft.add(floatConstant("", {shape[0]}, std::vector<float>(static_cast<std::size_t>(shape[0]))));
    return {slide.over([&](ValueId image) {
        return draft.op(form.first, {usesSame ? image : padded(draft, image, slide.amounts()), filter, bias}, options);
    })};
}

Tensors transposedConvolutionOf(const Source& source)
{
    constexpr std::int64_t mostGroups = 256;
    Draft& draft = source.draft;
    const Slide slide(source);
    const Window& window = slide.window;
    const Shape shape = staticShapeOf(draft, source.tensor(1));
    const std::int64_t groups = source.integer("group", 1);
    if (groups < 1 || groups > mostGroups || shape[0] % groups != 0)
        fail("TFLite has no such groups of channels");
    Ints added = source.node.attributes.ints("output_padding");
    added.insert(added.begin(), 2 - std::min<std::size_t>(added.size(), 2), 0);
    // What VALID adds to the input's size times the stride, and what is then cut off or added.
    Ints beyond(2);
    Ints amounts(8);
    bool usesSame = true;
    for (const std::size_t axis : {0, 1}) {
        beyond[axis] = window.kernel[axis] - window.strides[axis];
        amounts[2 * axis + 2] = -window.before[axis];
        amounts[2 * axis + 3] = added[axis] - window.after[axis];
        usesSame = usesSame && beyond[axis] >= 0 && window.before[axis] == beyond[axis] / 2 &&
                   window.before[axis] + window.after[axis] - added[axis] == beyond[axis];
    }
    return {slide.over([&](ValueId image) {
        const ValueId grown =
            draft.op("ADD", {draft.op("MUL", {sizesOf(draft, image, 1, 2), draft.ints(window.strides)}),
                             draft.ints(usesSame ? Ints(2) : beyond)});
        const ValueId sizes =
            joinedLists(draft, {sizesOf(draft, image, 0), settled(draft, grown), draft.ints({shape[1]})});
        const std::int64_t depth = shape[0] / groups;
        Tensors parts;
        for (std::int64_t first = 0; first < shape[0]; first += depth) {
            const ValueId filter = draft.transposed(sliced(draft, slide.filter(), 0, first, depth), {1, 2, 3, 0});
            parts.push_back(draft.op("TRANSPOSE_CONV", {sizes, filter, sliced(draft, image, 3, first, depth)},
                                     slide.options(usesSame), DType::Float32));
        }
        const ValueId result = padded(draft, joined(draft, parts, 3), usesSame ? Ints() : amounts);
        return source.has(2) ? draft.op("ADD", {result, source.tensor(2)}) : result;
    })};
}

ValueId pooled(Draft& draft, std::string_view op, const Slide& slide, ValueId image, bool usesSame)
{
    Attributes options = slide.options(usesSame);
    options.set("filter_height", slide.window.kernel[0]);
    options.set("filter_width", slide.window.kernel[1]);
    return draft.op(op, {image}, options);
}

Tensors maximumPool(const Source& source)
{
    Draft& draft = source.draft;
    const Slide slide(source);
    const bool usesSame = slide.isPadded() && slide.isSame();
    return {slide.over([&](ValueId image) {
        return pooled(draft, "MAX_POOL_2D", slide,
                      usesSame
                          ? image
                          : padded(draft, image, slide.amounts(), draft.scalar(std::numeric_limits<float>::lowest())),
                      usesSame);
    })};
}

/// For each window along an axis, what turns its mean over padded zeros into the node's own.
std::vector<float> correctionsAlong(const Slide& slide, std::size_t axis, bool countsPadding)
{
    const Window& window = slide.window;
    requireListable(slide.results[axis]);
    std::vector<float> factors;
    for (std::int64_t index = 0; index < slide.results[axis]; ++index) {
        const std::int64_t start = index * window.strides[axis] - window.before[axis];
        const std::int64_t end =
            std::min(start + window.kernel[axis], slide.sizes[axis] + (countsPadding ? window.after[axis] : 0));
        const std::int64_t count = end - (countsPadding ? start : std::max<std::int64_t>(start, 0));
        factors.push_back(static_cast<float>(window.kernel[axis]) /
                          static_cast<float>(std::max<std::int64_t>(count, 1)));
    }
    return factors;
}

Tensors averagePool(const Source& source)
{
    Draft& draft = source.draft;
    const Slide slide(source);
    const bool countsPadding = source.integer("count_include_pad") != 0;
    const bool usesSame = slide.isPadded() && !countsPadding && slide.isSame();
    return {slide.over([&](ValueId image) {
        ValueId result =
            pooled(draft, "AVERAGE_POOL_2D", slide, usesSame ? image : padded(draft, image, slide.amounts()), usesSame);
        if (usesSame || !slide.isPadded() || (countsPadding && source.integer("ceil_mode") == 0))
            return result;
        staticShapeOf(draft, source.tensor(), 2);
        for (const std::size_t axis : {0, 1}) {
            if (const auto factors = correctionsAlong(slide, axis, countsPadding); std::ranges::max(factors) > 1)
                result = draft.op(
                    "MUL", {result, alongAxis(draft, draft.add(floatConstant("", {std::ssize(factors)}, factors)),
                                              axis + 1, 4)});
        }
        return result;
    })};
}

} // namespace

std::vector<Translation> layerTranslations()
{
    return {
        {"MatMul", matrixProduct},
        {"Gemm", generalProduct},
        {"Einsum", translateEinsum},
        {"Attention", translateAttention},
        {"GridSample", translateGridSample},
        {"STFT", translateSpectrum},
        {"NonMaxSuppression", translateSuppression},
        {"Conv", convolution},
        {"ConvTranspose", transposedConvolutionOf},
        {"MaxPool", maximumPool},
        {"AveragePool", averagePool},
        {"Resize Upsample", translateResize},
        {"LSTM GRU RNN", translateRecurrent},
    };
}

} // namespace graft::onnx
