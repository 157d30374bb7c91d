#pragma once

#include "core/graph/lists.h"
#include "tests/core/quantize/quantizing.h"

/// A small float graph for each op of the table of constraints.
namespace graft::test::ops {

inline const Shape cube{1, 4, 4, 4};
inline constexpr Range positive{0.5F, 3};

using Results = std::vector<ValueId>;
using Int = std::int64_t;

/// A builder with two inputs, and the name of the op to add.
struct Sketch : Builder {
    std::string_view name;
    ValueId x = input(cube, DType::Float32, {}, "x");
    ValueId y = input(cube, DType::Float32, {}, "y");

    Results one(std::vector<ValueId> inputs, const Shape& shape = cube, const Attributes& options = {},
                DType dtype = DType::Float32)
    {
        return several(std::move(inputs), 1, shape, options, dtype);
    }
    Results several(std::vector<ValueId> inputs, std::size_t count, const Shape& shape, const Attributes& options,
                    DType dtype = DType::Float32)
    {
        return node(name, std::move(inputs), std::vector(count, Value{.type = {dtype, shape}}), options);
    }
    ValueId indices(const Shape& shape, const Ints& numbers)
    {
        return tensor(int32Constant("indices", shape, numbers));
    }
    ValueId mask()
    {
        std::vector<std::uint8_t> flags(64);
        for (std::size_t index = 0; index < flags.size(); index += 3)
            flags[index] = 1;
        return tensor({.name = "mask", .type = {DType::Bool, cube}, .data = Buffer::of(std::move(flags))});
    }
    ValueId margins() { return indices({4, 2}, {0, 0, 1, 1, 0, 2, 0, 0}); }
    /// The second input, with another range than the first.
    ValueId shifted() { return map("ADD", {y, scalar(0.5F)}); }
    ValueId largest() { return reduce("REDUCE_MAX", x, {0, 1, 2, 3}, false); }
};

struct Case {
    std::string_view names;
    std::function<Results(Sketch&)> build;
    Range range{-1, 1};
    double int8Decibels = 33;
    double int16Decibels = 60;
};

inline Attributes windowed(Attributes options)
{
    options.set("stride_h", Int{2});
    options.set("stride_w", Int{2});
    return options;
}

inline std::vector<Case> layerCases()
{
    // Their weights have 8 bits in both modes.
    const auto layer = [](std::string_view names, std::function<Results(Sketch&)> build) {
        return Case{names, std::move(build), {-1, 1}, 33, 40};
    };
    return {
        layer("CONV_2D", [](Sketch& s) { return Results{s.conv(s.x, {.activation = "RELU6"})}; }),
        layer("CONV_2D/grouped",
              [](Sketch& s) {
                  return s.one({s.x, s.weights({4, 3, 3, 2}), s.weights({4})}, {1, 2, 2, 4}, windowed({}));
              }),
        layer("DEPTHWISE_CONV_2D", [](Sketch& s) { return Results{s.conv(s.x, {.channels = 0})}; }),
        layer("TRANSPOSE_CONV",
              [](Sketch& s) {
                  return s.one({s.ints({1, 8, 8, 3}), s.weights({3, 3, 3, 4}), s.x, s.weights({3})}, {1, 8, 8, 3},
                               windowed({}));
              }),
        layer("TRANSPOSE_CONV/no-bias",
              [](Sketch& s) {
                  return s.one({s.ints({1, 8, 8, 3}), s.weights({3, 3, 3, 4}), s.x}, {1, 8, 8, 3}, windowed({}));
              }),
        layer("FULLY_CONNECTED",
              [](Sketch& s) {
                  return s.one({s.x, s.weights({5, 64}), s.weights({5})}, {1, 5});
              }),
        layer("FULLY_CONNECTED/no-bias",
              [](Sketch& s) {
                  return s.one({s.x, s.weights({5, 64}), noValue}, {1, 5});
              }),
        layer("BATCH_MATMUL",
              [](Sketch& s) {
                  return s.one({s.x, s.shifted()});
              }),
        layer("BATCH_MATMUL/constant",
              [](Sketch& s) {
                  return s.one({s.x, s.weights({4, 4})});
              }),
        layer("PRELU",
              [](Sketch& s) {
                  return s.one({s.x, s.weights({1, 1, 4})});
              }),
    };
}

inline std::vector<Case> arithmeticCases()
{
    const auto unary = [](Sketch& s) { return s.one({s.x}); };
    const auto binary = [](Sketch& s) { return s.one({s.x, s.shifted()}); };
    const auto withConstant = [](Sketch& s) { return s.one({s.x, s.floats({4}, {0.5F, 0.75F, 1, 2})}); };
    const auto reduction = [](Sketch& s) { return Results{s.reduce(s.name, s.x, {3}, false)}; };
    const auto comparison = [](Sketch& s) { return s.one({s.x, s.shifted()}, cube, {}, DType::Bool); };
    // A few close numbers change their order, and each of those is a whole error.
    constexpr double fewWrong = 14;
    return {
        {"ADD SUB MUL SQUARED_DIFFERENCE MINIMUM MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MAXIMUM", binary},
        {"ADD/constant SUB/constant MUL/constant MINIMUM/constant MAXIMUM/constant", withConstant},
        {"DIV", binary, positive},
        {"ABS EXP RELU RELU6 HARD_SWISH ELU GELU RELU_N1_TO_1 RELU_0_TO_1 LOGISTIC TANH", unary, {-3, 3}},
        {"L2_NORMALIZATION LOG_SOFTMAX", unary},
        {"LOG SQRT RSQRT", unary, positive},
        {"SOFTMAX",
         [](Sketch& s) {
             return s.one({s.x}, cube, {{"beta", 1.0}});
         }},
        {"LEAKY_RELU",
         [](Sketch& s) {
             return s.one({s.x}, cube, {{"alpha", 0.25}});
         }},
        {"MEAN SUM REDUCE_MAX REDUCE_MIN", reduction},
        {"REDUCE_PROD", reduction, {0.5F, 1.5F}, 30},
        {"GREATER GREATER_EQUAL LESS LESS_EQUAL", comparison, {-1, 1}, fewWrong},
        {"EQUAL NOT_EQUAL",
         [](Sketch& s) {
             const ValueId moved = s.reshape(s.x, cube);
             return s.one({moved, s.reduce("REDUCE_MAX", moved, {3}, true)}, cube, {}, DType::Bool);
         },
         {-1, 1},
         fewWrong},
        {"ARG_MAX ARG_MIN",
         [](Sketch& s) {
             return s.one({s.x, s.ints({3})}, {1, 4, 4}, {{"output_type", tflite::enumerator("TensorType", "INT32")}},
                          DType::Int32);
         },
         {-1, 1},
         fewWrong},
        {"MAX_POOL_2D AVERAGE_POOL_2D",
         [](Sketch& s) {
             return s.one({s.x}, {1, 2, 2, 4}, windowed({{"filter_width", Int{2}}, {"filter_height", Int{2}}}));
         }},
        {"RESIZE_NEAREST_NEIGHBOR RESIZE_BILINEAR",
         [](Sketch& s) {
             return s.one({s.x, s.ints({8, 8})}, {1, 8, 8, 4});
         }},
    };
}

inline std::vector<Case> movingCases()
{
    const Attributes blocks{{"block_size", Int{2}}};
    return {
        {"RESHAPE",
         [](Sketch& s) {
             return Results{s.reshape(s.x, {8, 8})};
         }},
        {"SQUEEZE",
         [](Sketch& s) {
             return s.one({s.x}, {4, 4, 4});
         }},
        {"EXPAND_DIMS",
         [](Sketch& s) {
             return s.one({s.x, s.ints({0})}, {1, 1, 4, 4, 4});
         }},
        {"TRANSPOSE",
         [](Sketch& s) {
             return Results{s.transpose(s.x, {0, 3, 1, 2})};
         }},
        {"BROADCAST_TO",
         [](Sketch& s) {
             return s.one({s.x, s.ints({2, 4, 4, 4})}, {2, 4, 4, 4});
         }},
        {"TILE",
         [](Sketch& s) {
             return s.one({s.x, s.ints({1, 2, 1, 1})}, {1, 8, 4, 4});
         }},
        {"PACK",
         [](Sketch& s) {
             return s.one({s.x, s.shifted()}, {2, 1, 4, 4, 4}, {{"values_count", Int{2}}});
         }},
        {"UNPACK",
         [](Sketch& s) {
             return s.several({s.x}, 4, {1, 4, 4}, {{"num", Int{4}}, {"axis", Int{1}}});
         }},
        {"CONCATENATION",
         [](Sketch& s) {
             return Results{s.concat({s.x, s.shifted(), s.weights(cube)}, 3)};
         }},
        {"SPLIT",
         [](Sketch& s) {
             return s.several({s.indices({}, {3}), s.x}, 2, {1, 4, 4, 2}, {{"num_splits", Int{2}}});
         }},
        {"SPLIT_V",
         [](Sketch& s) {
             return s.several({s.x, s.ints({2, 2}), s.indices({}, {3})}, 2, {1, 4, 4, 2}, {{"num_splits", Int{2}}});
         }},
        {"SLICE",
         [](Sketch& s) {
             return s.one({s.x, s.ints({0, 1, 1, 0}), s.ints({1, 2, 2, 4})}, {1, 2, 2, 4});
         }},
        {"STRIDED_SLICE",
         [](Sketch& s) {
             return s.one({s.x, s.ints({0, 0, 0, 0}), s.ints(cube), s.ints({1, 2, 2, 1})}, {1, 2, 2, 4});
         }},
        {"PAD MIRROR_PAD",
         [](Sketch& s) {
             return s.one({s.x, s.margins()}, {1, 6, 6, 4});
         }},
        {"PADV2",
         [](Sketch& s) {
             return s.one({s.x, s.margins(), s.scalar(2)}, {1, 6, 6, 4});
         }},
        {"REVERSE_V2",
         [](Sketch& s) {
             return s.one({s.x, s.ints({2})});
         }},
        {"SPACE_TO_BATCH_ND",
         [](Sketch& s) {
             return s.one({s.shifted(), s.ints({2, 2}), s.indices({2, 2}, {1, 1, 0, 0})}, {4, 3, 2, 4});
         }},
        {"BATCH_TO_SPACE_ND",
         [](Sketch& s) {
             return s.one({s.reshape(s.x, {4, 2, 2, 4}), s.ints({2, 2}), s.indices({2, 2}, {0, 0, 0, 0})});
         }},
        {"SPACE_TO_DEPTH",
         [=](Sketch& s) {
             return s.one({s.x}, {1, 2, 2, 16}, blocks);
         }},
        {"DEPTH_TO_SPACE",
         [=](Sketch& s) {
             return s.one({s.x}, {1, 8, 8, 1}, blocks);
         }},
    };
}

inline std::vector<Case> selectingCases()
{
    return {
        {"GATHER",
         [](Sketch& s) {
             return s.one({s.x, s.ints({3, 0})}, {1, 2, 4, 4}, {{"axis", Int{1}}});
         }},
        {"GATHER_ND",
         [](Sketch& s) {
             return s.one({s.x, s.indices({2, 2}, {0, 3, 0, 1})}, {2, 4, 4});
         }},
        {"EMBEDDING_LOOKUP",
         [](Sketch& s) {
             return s.one({s.ints({5, 0}), s.weights({8, 8})}, {2, 8});
         }},
        {"SELECT SELECT_V2",
         [](Sketch& s) {
             return s.one({s.mask(), s.x, s.shifted()});
         }},
        {"FILL",
         [](Sketch& s) {
             return s.one({s.ints(cube), s.largest()});
         }},
        {"TOPK_V2",
         [](Sketch& s) {
             const Shape top{1, 4, 4, 2};
             return Results{s.node(s.name, {s.x, s.indices({}, {2})},
                                   {{.type = {DType::Float32, top}}, {.type = {DType::Int32, top}}})
                                .front()};
         }},
        {"UNIQUE",
         [](Sketch& s) {
             const Results found = s.node(s.name, {s.reshape(s.x, {64})},
                                          {{.type = {DType::Float32, {-1}}}, {.type = {DType::Int32, {64}}}},
                                          {{"idx_out_type", tflite::enumerator("TensorType", "INT32")}});
             return Results{s.op("GATHER", found, {64})};
         }},
        {"MATRIX_DIAG",
         [](Sketch& s) {
             return s.one({s.shifted()}, {1, 4, 4, 4, 4});
         }},
        {"MATRIX_SET_DIAG",
         [](Sketch& s) {
             return s.one({s.x, s.weights({1, 4, 4})});
         }},
        {"DYNAMIC_UPDATE_SLICE",
         [](Sketch& s) {
             return s.one({s.x, s.weights({1, 2, 2, 4}), s.ints({0, 1, 2, 0})});
         }},
        {"ONE_HOT",
         [](Sketch& s) {
             return s.one({s.ints({2, 0}), s.indices({}, {3}), s.largest(), s.scalar(-0.5F)}, {2, 3},
                          {{"axis", Int{-1}}});
         }},
        {"SPARSE_TO_DENSE",
         [](Sketch& s) {
             return s.one({s.ints({1, 4}), s.ints({6}), s.largest(), s.scalar(-0.5F)}, {6});
         }},
        {"SCATTER_ND",
         [](Sketch& s) {
             return s.one({s.indices({1, 1}, {1}), s.shifted(), s.ints({2, 4, 4, 4})}, {2, 4, 4, 4});
         }},
        {"WHERE",
         [](Sketch& s) {
             const ValueId places = s.one({s.pad(s.reshape(s.x, {64}), {2}, {2})}, {-1, 1}, {}, DType::Int64).front();
             return Results{s.reduce("SUM", places, {0}, false)};
         },
         positive},
        {"STABLEHLO_PAD",
         [](Sketch& s) {
             return s.one({s.x, s.scalar(2)}, {1, 6, 4, 4},
                          {{"edge_padding_low", Ints{0, 1, 0, 0}},
                           {"edge_padding_high", Ints{0, 1, 0, 0}},
                           {"interior_padding", Ints{0, 0, 0, 0}}});
         }},
        {"STABLEHLO_GATHER",
         [](Sketch& s) {
             return s.one({s.reshape(s.x, {4, 16}), s.indices({2, 1}, {3, 1})}, {2, 16},
                          {{"offset_dims", Ints{1}},
                           {"collapsed_slice_dims", Ints{0}},
                           {"start_index_map", Ints{0}},
                           {"index_vector_dim", Int{1}},
                           {"slice_sizes", Ints{1, 16}}});
         }},
        {"DILATE",
         [](Sketch& s) {
             return s.one({s.x, s.ints({1, 2, 1, 1}), s.scalar(2)}, {1, 7, 4, 4});
         }},
    };
}

inline Value stateOf(const Shape& shape, const Quantization& range)
{
    return {.name = "state", .type = {DType::Float32, shape}, .quantization = range, .storage = Storage::Variable};
}

/// With a layer after it.
inline Model sequenceLstm(bool storesRanges, std::string_view activation = "TANH")
{
    constexpr Int units = 6;
    const auto within = [&](float limit) {
        return storesRanges ? Quantization{.min = {-limit}, .max = {limit}} : Quantization{};
    };
    Builder b;
    std::vector<ValueId> inputs(24, noValue);
    inputs[0] = b.input({1, 5, 4});
    for (std::size_t gate = 0; gate < 4; ++gate) {
        inputs[1 + gate] = b.weights({units, 4}, 1);
        inputs[5 + gate] = b.weights({units, units});
        inputs[12 + gate] = b.weights({units});
    }
    inputs[18] = b.tensor(stateOf({1, units}, within(0.8F)));
    inputs[19] = b.tensor(stateOf({1, units}, within(2)));
    const ValueId hidden = b.op("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, {1, 5, units}, Builder::fused(activation));
    Edit edit(b.finish({b.op("FULLY_CONNECTED", {hidden, b.weights({3, 5 * units}), noValue}, {1, 3})}));
    const NodeId id = edit.graph().producer(hidden);
    Node lstm = edit.graph().node(id);
    for (const float limit : {4.0F, 4.0F, 4.0F, 4.0F, 0.8F})
        lstm.intermediates.push_back(
            edit.addNamed({.name = "inner", .type = {DType::Float32, {0}}, .quantization = within(limit)}));
    edit.replace(id, std::move(lstm));
    return Model::of(std::move(edit).commit());
}

inline Model svdf(std::string_view activation = "RELU")
{
    Builder b;
    const std::vector inputs{b.input({1, 8}), b.weights({4, 8}), b.weights({4, 3}), b.weights({4}),
                             b.tensor(stateOf({1, 12}, {.min = {-2}, .max = {2}}))};
    Attributes options = Builder::fused(activation);
    options.set("rank", Int{1});
    return Model::of(b.finish({b.op("SVDF", inputs, {1, 4}, options)}));
}

inline const std::vector<Case>& cases()
{
    static const std::vector<Case> all = [] {
        std::vector<Case> joined = layerCases();
        append(joined, arithmeticCases());
        append(joined, movingCases());
        append(joined, selectingCases());
        return joined;
    }();
    return all;
}

} // namespace graft::test::ops
