// Element-wise ops, reductions and matrix products.

#include "core/formats/tflite/ops/inference/call.h"
#include "core/graph/lists.h"

namespace graft::tflite::inference {
namespace {

Results likeInput(const Call& call)
{
    return {{call.input(0).shape}};
}

std::int64_t combined(const Node& node, std::int64_t first, std::int64_t second)
{
    if (first == unknownNumber || second == unknownNumber || node.attributes.integer("fused_activation_function") != 0)
        return unknownNumber;
    switch (node.kind) {
    case Kind::Add:
        return first + second;
    case Kind::Sub:
        return first - second;
    case Kind::Mul:
        return first * second;
    case Kind::Minimum:
        return std::min(first, second);
    case Kind::Maximum:
        return std::max(first, second);
    default:
        break;
    }
    // Sizes are not negative, and there every kind of division agrees.
    if (first < 0 || second <= 0)
        return unknownNumber;
    if (node.op == "FLOOR_MOD")
        return first % second;
    return node.op == "DIV" || node.op == "FLOOR_DIV" ? first / second : unknownNumber;
}

Results broadcasting(const Call& call)
{
    Inferred result{call.shape(0)};
    for (std::size_t slot = 1; slot < call.inputs.size(); ++slot)
        result.shape = broadcast(*result.shape, call.shape(slot));
    if (call.inputs.size() != 2 || !call.input(0).numbers || !call.input(1).numbers)
        return {result};
    const Ints& first = *call.input(0).numbers;
    const Ints& second = *call.input(1).numbers;
    if (std::min(first.size(), second.size()) == 1 || call.shape(0) == call.shape(1)) {
        result.numbers.emplace();
        for (std::size_t index = 0; index < std::max(first.size(), second.size()); ++index)
            result.numbers->push_back(combined(call.node, first[index % first.size()], second[index % second.size()]));
    }
    return {result};
}

Results reduction(const Call& call)
{
    const Shape& input = call.shape(0);
    std::vector<std::size_t> axes;
    for (const std::int64_t axis : call.known(1))
        axes.push_back(axisIn(axis, std::max<std::size_t>(input.size(), 1)));
    Inferred result{Shape{}};
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        if (!contains(axes, axis) || call.option("keep_dims") != 0)
            result.shape->push_back(contains(axes, axis) ? 1 : input[axis]);
    }
    if (const auto& numbers = call.input(0).numbers; numbers && call.node.op == "REDUCE_PROD")
        result.numbers = Ints{elementCount(*numbers).value_or(unknownNumber)};
    return {result};
}

Results argExtreme(const Call& call)
{
    Shape shape = call.shape(0);
    shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(call.axis(1, shape.size())));
    return {{shape}};
}

Results topK(const Call& call)
{
    Shape shape = call.shape(0);
    shape[axisIn(-1, shape.size())] = asShape(call.numbers(1, 1)).front();
    return {{shape}, {shape}};
}

Results fullyConnected(const Call& call)
{
    const Shape weights = call.shape(1, 2);
    if (call.option("keep_num_dims") != 0) {
        Shape shape = call.shape(0);
        unified(shape[axisIn(-1, shape.size())], weights[1]);
        shape.back() = weights[0];
        return {{shape}};
    }
    const Shape input = call.input(0).shape.value_or(Shape{dynamicSize});
    if (input.size() == 2 && (weights[1] < 0 || input[1] < 0 || input[1] == weights[1]))
        return {{Shape{input[0], weights[0]}}};
    const std::int64_t count = weights[1] < 0 ? dynamicSize : elementCount(input).value_or(dynamicSize);
    return {{Shape{divided(count, weights[1]), weights[0]}}};
}

Results batchProduct(const Call& call)
{
    std::array shapes{call.shape(0), call.shape(1)};
    std::array<Shape, 2> matrices;
    for (const std::size_t side : {0, 1}) {
        Shape& shape = shapes.at(side);
        const auto start = shape.begin() + static_cast<std::ptrdiff_t>(axisIn(-2, shape.size()));
        matrices.at(side).assign(start, shape.end());
        shape.erase(start, shape.end());
        if (call.option(side == 0 ? "adj_x" : "adj_y") != 0)
            std::ranges::reverse(matrices.at(side));
    }
    unified(matrices[0][1], matrices[1][0]);
    Shape result = broadcast(shapes[0], shapes[1]);
    append(result, std::array{matrices[0][0], matrices[1][1]});
    return {{result}};
}

/// A recurrent op over a sequence keeps its leading axes. Its state fixes the batch.
Results sequence(const Call& call)
{
    const bool isLstm = call.node.op == "UNIDIRECTIONAL_SEQUENCE_LSTM";
    Shape shape = call.shape(0, 3);
    const Shape state = call.shape(isLstm ? 18 : 4, 2);
    unified(shape[2], call.shape(isLstm ? 4 : 1, 2)[1]);
    unified(shape[call.option("time_major") != 0 ? 1 : 0], state[0]);
    shape[2] = state[1];
    return {{shape}};
}

Results spectrum(const Call& call)
{
    Shape shape = call.shape(0);
    const Shape lengths = asShape(call.numbers(1, 2));
    shape[axisIn(-2, shape.size())] = lengths[0];
    shape.back() = lengths[1] < 0 ? dynamicSize : lengths[1] / 2 + 1;
    return {{shape}};
}

} // namespace

std::vector<Formula> arithmeticFormulas()
{
    return {
        {"RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 HARD_SWISH LEAKY_RELU LOGISTIC TANH ELU GELU SOFTMAX LOG_SOFTMAX "
         "L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION ABS NEG EXP LOG SQRT RSQRT SQUARE SIN COS SIGN LOGICAL_NOT "
         "ROUND FLOOR CEIL REAL IMAG COMPLEX_ABS BUCKETIZE CUMSUM REVERSE_V2 REVERSE_SEQUENCE ZEROS_LIKE QUANTIZE "
         "DEQUANTIZE FAKE_QUANT DENSIFY MATRIX_SET_DIAG DYNAMIC_UPDATE_SLICE",
         likeInput},
        {"CAST", [](const Call& call) { return Results{call.input(0)}; }},
        {"SELECT", [](const Call& call) { return Results{{unified(call.shape(1), call.shape(2))}}; }},
        {"ADD SUB MUL DIV MINIMUM MAXIMUM POW SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD LESS LESS_EQUAL GREATER "
         "GREATER_EQUAL EQUAL NOT_EQUAL LOGICAL_AND LOGICAL_OR BITWISE_XOR RIGHT_SHIFT PRELU ADD_N ATAN2 SELECT_V2",
         broadcasting},
        {"SUM MEAN REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL", reduction},
        {"ARG_MAX ARG_MIN", argExtreme},
        {"TOPK_V2", topK},
        {"FULLY_CONNECTED", fullyConnected},
        {"BATCH_MATMUL", batchProduct},
        {"UNIDIRECTIONAL_SEQUENCE_LSTM UNIDIRECTIONAL_SEQUENCE_RNN", sequence},
        {"RFFT2D", spectrum},
    };
}

} // namespace graft::tflite::inference
