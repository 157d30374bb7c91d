#include "tests/support/generated_graphs.h"

#include "core/formats/tflite/ops/builder.h"
#include "core/graph/constant.h"
#include "core/graph/permutation.h"

#include <fmt/format.h>
#include <utility>

namespace graft::test {
namespace {

using tflite::Builder;

ValueId clamped(Builder& b, ValueId x)
{
    const ValueId low = b.map("MAXIMUM", {x, b.scalar(0)});
    return b.map("MINIMUM", {low, b.scalar(6)});
}

class TransformerMaker {
public:
    explicit TransformerMaker(unsigned seed) : m_random(seed), m_isIrregular(seed != 0) {}

    Graph make(int ops)
    {
        ValueId x = m_builder.input({1, 8, 8});
        m_mask = m_builder.map("NEG", {m_builder.input({1, 8, 8}, DType::Float32, {}, "mask")});
        while (std::ssize(m_builder.graph().order()) < ops) {
            x = m_builder.map("ADD", {x, attention(normalized(x))});
            x = m_builder.map("ADD", {x, feedForward(normalized(x))});
        }
        return m_builder.finish({x});
    }

private:
    std::int64_t vary(std::int64_t usual, std::int64_t most)
    {
        return m_isIrregular ? 1 + static_cast<std::int64_t>(m_random() % static_cast<unsigned>(most)) : usual;
    }

    ValueId dense(ValueId x, std::int64_t units)
    {
        const ValueId weights = m_builder.weights({units, m_builder.shape(x).back()});
        x = m_builder.op("FULLY_CONNECTED", {x, weights, m_builder.filled({units}, 0)}, {1, 8, units},
                         {{"keep_num_dims", true}});
        constexpr std::array extras{"TANH", "HARD_SWISH", "LOGISTIC", "ABS"};
        for (std::int64_t count = vary(1, 3); count > 1; --count)
            x = m_builder.map(extras.at(static_cast<std::size_t>(vary(1, 4) - 1)), {x});
        return x;
    }

    ValueId normalized(ValueId x)
    {
        const ValueId mean = m_builder.reduce("MEAN", x, {2}, true);
        const ValueId variance = m_builder.reduce("MEAN", m_builder.map("SQUARED_DIFFERENCE", {x, mean}), {2}, true);
        const ValueId scale = m_builder.map("RSQRT", {m_builder.map("ADD", {variance, m_builder.scalar(1e-5F)})});
        return m_builder.map("MUL", {m_builder.map("SUB", {x, mean}), scale});
    }

    ValueId attention(ValueId x)
    {
        const std::int64_t depth = 1 + vary(7, 13);
        const auto project = [&] { return m_builder.transpose(dense(x, depth), {0, 2, 1}); };
        std::vector<ValueId> heads;
        for (std::int64_t count = vary(1, 3); count > 0; --count) {
            const ValueId scores = m_builder.op("BATCH_MATMUL", {project(), project()}, {1, 8, 8}, {{"adj_x", true}});
            const ValueId weights = m_builder.map("SOFTMAX", {m_builder.map("ADD", {scores, m_mask})}, {{"beta", 1.0}});
            heads.push_back(m_builder.op("BATCH_MATMUL", {weights, project()}, {1, 8, depth}, {{"adj_y", true}}));
        }
        return dense(heads.size() == 1 ? heads.front() : m_builder.map("ADD_N", heads), 8);
    }

    ValueId feedForward(ValueId x) { return dense(clamped(m_builder, dense(x, vary(8, 14))), 8); }

    Builder m_builder;
    std::mt19937 m_random;
    bool m_isIrregular;
    ValueId m_mask = noValue;
};

} // namespace

Graph transformer(int ops, unsigned seed)
{
    return TransformerMaker(seed).make(ops);
}

Graph clampedLayers(int layers, std::int64_t width)
{
    Builder b;
    ValueId x = b.input({1, width});
    for (int layer = 0; layer < layers; ++layer)
        x = clamped(b, b.op("FULLY_CONNECTED", {x, b.weights({width, width}), b.weights({width})}, {1, width}));
    return b.finish({x});
}

Model loopOverLayer(std::optional<std::int64_t> turns)
{
    const Value counter{.type = {DType::Int32}};
    const auto inputsOf = [](Builder& b) {
        const ValueId turn = b.input({}, DType::Int32);
        const ValueId limit = b.input({}, DType::Int32);
        return std::tuple(turn, limit, b.input({1, 4}));
    };
    const auto dense = [](Builder& b, ValueId x) {
        return b.op("FULLY_CONNECTED", {x, b.weights({4, 4}), b.weights({4})}, {1, 4});
    };
    const auto number = [](Builder& b, std::int64_t value) { return b.tensor(int32Constant("", {}, {value})); };
    Builder condition("condition");
    const auto [tested, bound, unused] = inputsOf(condition);
    const ValueId goesOn = condition.node("LESS", {tested, bound}, {{.type = {DType::Bool}}})[0];
    Builder body("body");
    const auto [turn, limit, x] = inputsOf(body);
    const std::vector next{body.node("ADD", {turn, number(body, 1)}, {counter})[0], limit,
                           clamped(body, dense(body, x))};
    Builder b;
    const ValueId start = dense(b, b.input({1, 4}));
    const auto results = b.node("WHILE", {number(b, 0), turns ? number(b, *turns) : b.input({}, DType::Int32), start},
                                {counter, counter, {.type = {DType::Float32, {1, 4}}}},
                                {{"cond_subgraph_index", std::int64_t{1}}, {"body_subgraph_index", std::int64_t{2}}});
    return {{std::make_shared<const Graph>(b.finish({results.back()})),
             std::make_shared<const Graph>(condition.finish({goesOn})),
             std::make_shared<const Graph>(body.finish(next))}};
}

Graph uNet(int levels)
{
    Builder b;
    const auto block = [&](ValueId x) { return b.map("RELU", {b.conv(b.map("RELU", {b.conv(x, {})}), {})}); };
    std::vector<ValueId> skips{b.input({1, 8, 8, 4})};
    for (int level = 0; level < levels; ++level)
        skips.push_back(block(skips.back()));
    ValueId x = block(skips.back());
    for (; !skips.empty(); skips.pop_back())
        x = block(b.concat({x, skips.back()}, 3));
    return b.finish({x});
}

Graph maskedLayers(int ops)
{
    tflite::Builder b;
    std::mt19937 random(1);
    ValueId x = b.input({1, 4, 4, 8});
    const ValueId mask = b.input({1, 4, 4, 8}, DType::Float32, {}, "mask");
    while (std::ssize(b.graph().order()) < ops) {
        ValueId y = b.transpose(b.map("ADD", {x, mask}), toChannelsFirst);
        for (auto gates = 1 + random() % 5; gates > 0; --gates)
            y = b.map("MUL", {y, b.map(random() % 2 == 0 ? "TANH" : "LOGISTIC", {y})});
        const ValueId rest = b.map("SUB", {x, b.transpose(y, toChannelsLast)});
        x = b.map("MINIMUM", {b.map("MAXIMUM", {rest, b.scalar(-1)}), b.scalar(1)});
    }
    return b.finish({x});
}

Graph transposedBranches(int ops)
{
    tflite::Builder b;
    const ValueId x = b.input({1, 4, 4, 8});
    std::vector<ValueId> branches;
    while (std::ssize(b.graph().order()) < ops) {
        const ValueId scaled = b.map("MUL", {b.transpose(x, toChannelsFirst), b.weights({8, 1, 1})});
        branches.push_back(b.transpose(b.map("TANH", {scaled}), toChannelsLast));
    }
    return b.finish({b.concat(branches, 3)});
}

Graph deepLayers(int ops)
{
    tflite::Builder b;
    const ValueId input = b.input({1, 4, 4, 4});
    ValueId x = input;
    while (std::ssize(b.graph().order()) < ops)
        x = b.map("ADD", {b.map("TANH", {b.conv(x, {.kernel = 1})}), input});
    return b.finish({x});
}

Graph wideLayers(int ops)
{
    tflite::Builder b;
    const ValueId x = b.input({1, 4, 4, 4});
    std::vector<ValueId> branches;
    while (std::ssize(b.graph().order()) < ops)
        branches.push_back(b.map("TANH", {b.conv(x, {.kernel = 1})}));
    return b.finish({b.concat(branches, 3)});
}

Model manySignatures(int count)
{
    Model model;
    const Graph graph = maskedLayers(1);
    for (std::size_t index = 0; std::cmp_less(index, count); ++index) {
        model.graphs.push_back(std::make_shared<const Graph>(graph));
        model.signatures.push_back({fmt::format("run_{}", index),
                                    index,
                                    {{"x", graph.inputs()[0]}, {"mask", graph.inputs()[1]}},
                                    {{"y", graph.outputs()[0]}}});
    }
    return model;
}

Graph fanOut(int branches)
{
    Builder b;
    const ValueId source = b.map("TANH", {b.input({1, 8})});
    std::vector<ValueId> ends;
    for (int branch = 0; branch < branches; ++branch) {
        const ValueId start = b.map("ABS", {source});
        ends.push_back(b.map("MUL", {b.map("EXP", {start}), b.map("NEG", {b.map("SQRT", {start})})}));
    }
    return b.finish({b.map("SUB", {b.reduce("SUM", b.concat(ends, 0), {0}, true), b.map("NEG", {source})})});
}

} // namespace graft::test
