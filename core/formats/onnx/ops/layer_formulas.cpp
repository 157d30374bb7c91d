// Matrix products, convolutions, pools, resizes and recurrent layers.

#include "core/formats/onnx/ops/equation.h"
#include "core/formats/onnx/ops/formulas.h"
#include "core/graph/lists.h"

#include <cmath>

namespace graft::onnx {
namespace {

void requireEqual(std::int64_t first, std::int64_t second)
{
    if (Symbols::isNumber(first) && Symbols::isNumber(second) && first != second)
        fail("the sizes {} and {} must be equal", first, second);
}

DType productType(const Use& use)
{
    return use.node.op.ends_with("Integer") ? DType::Int32 : use.input(0).dtype;
}

Results matMul(const Use& use)
{
    const Ints& left = use.shape(0, 1);
    const Ints& right = use.shape(1, 1);
    const auto batchOf = [](const Ints& shape) {
        return Ints(shape.begin(), shape.end() - (shape.size() > 1 ? 2 : 1));
    };
    requireEqual(left.back(), right[right.size() - std::min<std::size_t>(right.size(), 2)]);
    Ints shape = broadcastShapes(use.analysis.symbols(), batchOf(left), batchOf(right));
    if (left.size() > 1)
        shape.push_back(left[left.size() - 2]);
    if (right.size() > 1)
        shape.push_back(right.back());
    return {{productType(use), shape}};
}

Results gemm(const Use& use)
{
    const std::size_t rows = use.integer("transA") != 0 ? 1 : 0;
    const std::size_t columns = use.integer("transB") != 0 ? 0 : 1;
    requireEqual(use.shape(0, 2)[1 - rows], use.shape(1, 2)[1 - columns]);
    return {{use.input(0).dtype, Ints{use.shape(0)[rows], use.shape(1)[columns]}}};
}

Results einsum(const Use& use)
{
    const Equation equation = equationOf(use);
    Ints shape(equation.result.size(), 1);
    for (std::size_t slot = 0; slot < equation.inputs.size(); ++slot) {
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (const std::size_t own = equation.inputs[slot].find(equation.result[axis]); own != std::string::npos)
                shape[axis] = use.analysis.symbols().broadcast(shape[axis], use.shape(slot)[own]);
        }
    }
    return {{use.input(0).dtype, shape}};
}

std::int64_t slidSize(const Use& use, const Window& window, std::size_t axis)
{
    const std::int64_t size = use.shape(0)[axis + 2];
    const std::int64_t stride = window.strides[axis];
    if (window.before[axis] == Symbols::unknown)
        return Symbols::unknown;
    const std::int64_t gain = window.before[axis] + window.after[axis] - window.reach(axis);
    if (!Symbols::isNumber(size))
        return stride == 1 && gain == -1 ? size : Symbols::unknown;
    if (size + gain < 0)
        fail("its window is larger than its input");
    const std::int64_t count = (size + gain) / stride + 1;
    // A last window that sticks out counts unless it starts in the padding.
    const bool hasMore =
        use.integer("ceil_mode") != 0 && (size + gain) % stride != 0 && count * stride < size + window.before[axis];
    const bool hasLess = use.integer("ceil_mode") != 0 && (count - 1) * stride >= size + window.before[axis];
    return count + (hasMore ? 1 : 0) - (hasLess ? 1 : 0);
}

Results sliding(const Use& use)
{
    const Window window = use.window();
    Ints shape = use.shape(0);
    if (use.node.op.starts_with("Conv")) {
        requireEqual(shape[1], use.analysis.symbols().product(use.shape(1)[1], use.integer("group", 1)));
        shape[1] = use.shape(1)[0];
    }
    for (std::size_t axis = 0; axis < window.kernel.size(); ++axis)
        shape[axis + 2] = slidSize(use, window, axis);
    return {{productType(use), shape}, {DType::Int64, shape}};
}

Results transposedConvolution(const Use& use)
{
    Symbols& symbols = use.analysis.symbols();
    const Window window = use.window();
    Ints shape = use.shape(0);
    Ints added = use.node.attributes.ints("output_padding");
    added.resize(window.kernel.size());
    requireEqual(shape[1], use.shape(1)[0]);
    shape[1] = symbols.product(use.shape(1)[1], use.integer("group", 1));
    for (std::size_t axis = 0; axis < window.kernel.size(); ++axis) {
        const std::int64_t beyond =
            window.reach(axis) - window.strides[axis] - window.before[axis] - window.after[axis];
        shape[axis + 2] = symbols.sum(symbols.product(shape[axis + 2], window.strides[axis]),
                                      symbols.sum(beyond, std::clamp<std::int64_t>(added[axis], 0, INT32_MAX)));
    }
    return {{use.input(0).dtype, shape}};
}

Results globalPool(const Use& use)
{
    Ints shape = use.shape(0, 2);
    std::fill(shape.begin() + 2, shape.end(), 1);
    return {{use.input(0).dtype, shape}};
}

Results resize(const Use& use)
{
    Ints shape = use.shape(0);
    try {
        const auto [scales, sizes] = use.scalesOrSizes();
        for (std::size_t axis = 0; axis < scales.size(); ++axis) {
            const double scale = scales[axis];
            const float size = static_cast<float>(shape[axis]) * static_cast<float>(scale);
            if (!(scale > 0 && scale < 1e6) || size > INT32_MAX / 2.0)
                fail("it cannot scale by {}", scale);
            if (Symbols::isNumber(shape[axis]))
                shape[axis] = static_cast<std::int64_t>(size);
            else
                shape[axis] = scale == std::floor(scale)
                                  ? use.analysis.symbols().product(shape[axis], static_cast<std::int64_t>(scale))
                                  : Symbols::unknown;
        }
        return {{use.input(0).dtype, scales.empty() ? sizes : shape}};
    } catch (const RankUnknown&) {
        return {{use.input(0).dtype, Ints(shape.size(), Symbols::unknown)}};
    }
}

Results betweenSpaceAndDepth(const Use& use)
{
    Symbols& symbols = use.analysis.symbols();
    const std::int64_t block = use.integer("blocksize");
    Ints shape = use.shape(0, 4);
    const bool widens = use.node.op == "DepthToSpace";
    shape[1] = widens ? symbols.exactQuotient(shape[1], block * block) : symbols.product(shape[1], block * block);
    for (const std::size_t axis : {2, 3})
        shape[axis] = widens ? symbols.product(shape[axis], block) : symbols.exactQuotient(shape[axis], block);
    return {{use.input(0).dtype, shape}};
}

Results recurrent(const Use& use)
{
    const DType dtype = use.input(0).dtype;
    const Ints& input = use.shape(0, 3);
    const std::int64_t directions = use.shape(2, 3)[0];
    const std::int64_t hidden = use.shape(2)[2];
    if (use.integer("layout") != 0) {
        const Ints state{input[0], directions, hidden};
        return {{dtype, Ints{input[0], input[1], directions, hidden}}, {dtype, state}, {dtype, state}};
    }
    const Ints state{directions, input[1], hidden};
    return {{dtype, Ints{input[0], directions, input[1], hidden}}, {dtype, state}, {dtype, state}};
}

Results attention(const Use& use)
{
    Symbols& symbols = use.analysis.symbols();
    Ints shape = use.shape(0, 3);
    shape.back() = use.shape(2, 3).back();
    if (shape.size() == 3)
        shape.back() = symbols.product(symbols.exactQuotient(shape.back(), use.integer("kv_num_heads")),
                                       use.integer("q_num_heads"));
    return {{use.input(0).dtype, shape}};
}

Results gridSample(const Use& use)
{
    Ints shape(use.shape(0, 3).begin(), use.shape(0).begin() + 2);
    shape.insert(shape.end(), use.shape(1, 3).begin() + 1, use.shape(1).end() - 1);
    return {{use.input(0).dtype, shape}};
}

Results spectrum(const Use& use)
{
    const Ints step = use.constants("", 1);
    const Ints length = use.has(2) ? use.shape(2) : use.constants("", 3);
    if (step.size() != 1 || length.size() != 1 || step[0] < 1 || length[0] < 1)
        throw RankUnknown();
    const Ints& signal = use.shape(0, 2);
    const std::int64_t frames = Symbols::isNumber(signal[1]) ? (signal[1] - length[0]) / step[0] + 1 : Symbols::unknown;
    return {{use.input(0).dtype,
             Ints{signal[0], frames, use.integer("onesided", 1) != 0 ? length[0] / 2 + 1 : length[0], 2}}};
}

} // namespace

std::vector<Formula> layerFormulas()
{
    constexpr bool ownType = false;
    return {
        {"MatMul", matMul},
        {"MatMulInteger", matMul, ownType},
        {"Gemm", gemm},
        {"Attention", attention},
        {"GridSample", gridSample},
        {"STFT", spectrum},
        {"Einsum", einsum},
        {"Conv AveragePool LpPool", sliding},
        {"MaxPool ConvInteger", sliding, ownType},
        {"ConvTranspose", transposedConvolution},
        {"GlobalAveragePool GlobalMaxPool GlobalLpPool", globalPool},
        {"Resize Upsample", resize},
        {"DepthToSpace SpaceToDepth", betweenSpaceAndDepth},
        {"LSTM GRU RNN", recurrent},
    };
}

} // namespace graft::onnx
