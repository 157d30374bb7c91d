// `packaging/dev sweep` puts each lowering before the real runtimes. These tests need LiteRT's CPU kernels alone.

#include "core/check/timing.h"
#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/targets/target.h"
#include "tests/rules/suites.h"
#include "tests/support/random_graph.h"

#include <QTest>
#include <cmath>
#include <flatbuffers/flexbuffers.h>
#include <set>

using namespace graft;
using namespace graft::test;

namespace {

ValueId typedOp(Builder& b, std::string_view op, std::vector<ValueId> inputs, TensorType type,
                const Attributes& options = {})
{
    return b.node(op, std::move(inputs), {{.type = std::move(type)}}, options).front();
}

ValueId wideInts(Builder& b, Shape shape, Ints numbers)
{
    return b.tensor({.name = "wide", .type = {DType::Int64, std::move(shape)}, .data = Buffer::of(std::move(numbers))});
}

/// The last op of a graph as another, which the builder has no table for.
Graph withLastOpAs(const Graph& graph, const std::string& name, Buffer options, const Attributes& attributes = {})
{
    Node node = graph.node(graph.order().back());
    auto extra = std::make_shared<tflite::OperatorExtra>();
    const bool isBuiltin = name == "STABLEHLO_COMPOSITE";
    extra->code.builtin =
        static_cast<std::int32_t>(tflite::enumerator("BuiltinOperator", isBuiltin ? name : "CUSTOM").value);
    extra->code.legacyBuiltin = static_cast<std::int8_t>(std::min(extra->code.builtin, 127));
    extra->code.custom = isBuiltin ? "" : name;
    extra->options2Tag =
        isBuiltin ? static_cast<std::uint8_t>(tflite::enumerator("BuiltinOptions2", "StableHLOCompositeOptions").value)
                  : 0;
    extra->customOptions = std::move(options);
    Edit edit(graph);
    edit.replace(
        graph.order().back(),
        {.op = name, .inputs = node.inputs, .outputs = node.outputs, .attributes = attributes, .native = extra});
    return std::move(edit).commit();
}

} // namespace

class LoweringRulesTest : public QObject {
    Q_OBJECT

    using Body = std::function<ValueId(Builder&, ValueId)>;

    static Model over(const Shape& shape, const Body& body)
    {
        Builder b;
        return Model::of(b.finish({body(b, b.input(shape))}));
    }

    static Rewrite loweredFor(const std::string& target, const Model& model)
    {
        return run(commands::applyRules({}, {.target = target}), model, {runtime()}).rewrite;
    }

    /// The rules that ran. Throws unless the target takes the result, and that computes what `twin` does.
    static QString cured(const std::string& target, const Model& model, const std::optional<Model>& twin = {})
    {
        const Rewrite rewrite = loweredFor(target, model);
        const Model result = reloaded(rewrite.result);
        for (const Diagnostic& refused : targets::named(target).refusedOps(result))
            fail("{}\n{}", refused.message, print(result.graph(0)));
        const Checker checker(runtime());
        Verdict verdict = checker.compareModels(twin.value_or(model), result);
        if (!twin && !rewrite.passes.empty())
            verdict.merge(checker.checkStep(rewrite.passes));
        if (verdict.status != Verdict::Status::Passed || !rewrite.warnings.empty())
            fail("{} {}\n{}", verdictText(verdict), textOf(rewrite.warnings).toStdString(), print(result.graph(0)));
        QStringList names;
        for (const Pass& pass : rewrite.passes)
            names.append(pass.name.data());
        return names.join(' ');
    }

    static QString whyLeft(const std::string& target, const Model& model, std::string_view rule)
    {
        return findMatches(model, {&ruleNamed(rule)}, RuleChoices{.target = target}.settings())
            .nearMisses.at(0)
            .reason.c_str();
    }

    /// Doubles a tensor until a counter reaches the limit, which is an input if it is negative.
    static Model loop(std::int64_t limit)
    {
        const auto counter = [](Builder& b, std::int64_t number) {
            return b.tensor(int32Constant("count", {}, {number}));
        };
        std::array<Builder, 3> parts;
        auto& [main, condition, body] = parts;
        const ValueId start = limit < 0 ? main.input({}, DType::Int32) : counter(main, 0);
        const auto results = main.node(
            "WHILE", {start, main.input({1, 4})}, {{.type = {DType::Int32}}, {.type = {DType::Float32, {1, 4}}}},
            {{"cond_subgraph_index", std::int64_t{1}}, {"body_subgraph_index", std::int64_t{2}}});
        const ValueId goesOn = typedOp(
            condition, "LESS", {condition.input({}, DType::Int32), counter(condition, std::abs(limit))}, {DType::Bool});
        condition.input({1, 4});
        const ValueId next = body.map("ADD", {body.input({}, DType::Int32), counter(body, 1)});
        const ValueId doubled = body.map("TANH", {body.map("MUL", {body.input({1, 4}), body.scalar(2)})});
        Model model = Model::of(main.finish({results[1]}));
        for (Graph graph : {condition.finish({goesOn}), body.finish({next, doubled})})
            model.graphs.push_back(std::make_shared<const Graph>(std::move(graph)));
        return model;
    }

private Q_SLOTS:
    void onlyWhatTheTargetRefusesIsLowered()
    {
        const Model squeezed = over({1, 1, 8}, [](Builder& b, ValueId x) { return b.op("SQUEEZE", {x}, {8}); });
        QCOMPARE(cured("gpu", squeezed), "lower-reshape");
        QCOMPARE(cured("micro", squeezed), "");
        QVERIFY(findMatches(squeezed, allRules()).matches.empty());
        QCOMPARE(rewritten(squeezed.graph(0), "lower-reshape"), "%1 = RESHAPE(%0, [8])\nreturn %1");
    }

    void framesOfASignalTakeOneSliceForEachColumn()
    {
        const Model frames = over({1, 40, 2}, [](Builder& b, ValueId x) {
            Ints table;
            while (table.size() < 57)
                table.push_back(std::ssize(table) / 3 * 2 + std::ssize(table) % 3);
            return b.op("GATHER", {x, b.tensor(int32Constant("table", {19, 3}, table))}, {1, 19, 3, 2},
                        {{"axis", std::int64_t{1}}});
        });
        cured("gpu", frames);
        QCOMPARE(printed(loweredFor("gpu", frames).result.graph(0)).count("SLICE"), 3);
        const Model outside = over({4}, [](Builder& b, ValueId x) { return b.op("GATHER", {x, b.ints({1, 4})}, {2}); });
        QCOMPARE(whyLeft("gpu", outside, "lower-gather"), "an index lies outside the tensor");
    }

    void windowsOfAnyRankComeDownToFour()
    {
        std::mt19937 random(1);
        for (int trial = 0; trial < 12; ++trial) {
            Ints order = identityPermutation(6);
            std::ranges::shuffle(order, random);
            const Model windows = over({4, 9, 10}, [&](Builder& b, ValueId x) {
                const ValueId moved = b.transpose(b.reshape(x, {2, 2, 3, 3, 2, 5}), order);
                return b.reshape(b.map("MUL", {b.map("TANH", {moved}), b.weights({b.shape(moved).back()})}), {6, 60});
            });
            VERIFY_CONTAINS(cured("gpu", windows), "refit-rank");
        }
    }

    void dynamicShapesAskToBePinned()
    {
        const Model tiled = over({-1, 4}, [](Builder& b, ValueId x) {
            return b.op("TILE", {x, b.ints({1, 2})}, {-1, 8});
        });
        VERIFY_CONTAINS(whyLeft("micro", tiled, "lower-tile"), "Pin the sizes");
    }

    void manyCopiesTakeFewOps()
    {
        const Model tiled = over({1, 2}, [](Builder& b, ValueId x) {
            return b.op("TILE", {x, b.ints({1, 999})}, {1, 1998});
        });
        cured("micro", tiled);
        QVERIFY(sizeOf(loweredFor("micro", tiled).result).ops < 8);
    }

    void aVideoConvolutionKeepsItsStridesAndPadding()
    {
        for (const std::int64_t padding : {0, 1}) {
            const Model video = over({2, 7, 60}, [&](Builder& b, ValueId x) {
                const Attributes options{{"padding", Enumerator{padding}},
                                         {"stride_d", std::int64_t{2}},
                                         {"stride_h", std::int64_t{1}},
                                         {"stride_w", std::int64_t{2}},
                                         {"dilation_d_factor", 1 + padding}};
                const Shape result = padding == 0 ? Shape{2, 4, 4, 3, 2} : Shape{2, 2, 3, 2, 2};
                return b.reshape(b.op("CONV_3D",
                                      {b.reshape(x, {2, 7, 4, 5, 3}), b.weights({3, 2, 3, 3, 2}), b.weights({2})},
                                      result, options),
                                 {staticCount(result)});
            });
            for (const char* target : {"gpu", "micro"})
                VERIFY_CONTAINS(cured(target, video), "lower-conv-3d");
        }
    }

    void indicesNeedNoInt64()
    {
        const Model picked = over({6, 10}, [](Builder& b, ValueId x) {
            const ValueId best =
                typedOp(b, "ARG_MIN", {x, b.ints({1})}, {DType::Int64, {6}}, {{"output_type", Enumerator{4}}});
            const ValueId hot =
                typedOp(b, "ONE_HOT", {b.reshape(best, {2, 3}), b.ints({10}), b.scalar(3), b.scalar(-1)},
                        {DType::Float32, {2, 10, 3}}, {{"axis", std::int64_t{1}}});
            return b.op("PAD", {hot, wideInts(b, {3, 2}, {0, 0, 1, 1, 0, 0})}, {2, 12, 3});
        });
        for (const char* target : {"gpu", "micro"})
            VERIFY_CONTAINS(cured(target, picked), "narrow-indices");
    }

    void aLoopOfConstantLengthIsUnrolled()
    {
        for (const std::int64_t turns : {0, 3})
            VERIFY_CONTAINS(cured("gpu", loop(turns)), "unroll-loop");
        const Model unrolled = loweredFor("gpu", loop(3)).result;
        QCOMPARE(sizeOf(unrolled).ops, 6);
        QCOMPARE(unrolled.graphs.size(), 3U);
        VERIFY_CONTAINS(whyLeft("gpu", loop(-3), "unroll-loop"), "depends on the data");
        VERIFY_CONTAINS(whyLeft("gpu", loop(1'000'000), "unroll-loop"), "over 20000 ops");
    }

    void aCompositeBecomesItsDecomposition()
    {
        const Model decomposition = over({1, 4}, [](Builder& b, ValueId x) {
            return b.map("MUL", {x, b.map("LOGISTIC", {x})});
        });
        const Model caller = over({1, 4}, [](Builder& b, ValueId x) { return b.map("ABS", {x}); });
        Model model = Model::of(
            withLastOpAs(caller.graph(0), "STABLEHLO_COMPOSITE", {},
                         {{"name", std::string("swish")},
                          {"composite_attributes", Buffer::of(std::vector<std::uint8_t>{0, 0, 1, 0, 0, 36, 1})},
                          {"decomposition_subgraph_index", std::int64_t{1}}}));
        model.graphs.push_back(decomposition.graphs.front());
        for (const char* target : {"cpu", "gpu", "micro"})
            QCOMPARE(cured(target, model), "inline-composite");
        // A subgraph that a signature runs stays.
        model.signatures = {{"alone", 1}};
        QCOMPARE(sizeOf(loweredFor("gpu", model).result).ops, 4);
    }

    void aFlexOpGetsItsBuiltinForm()
    {
        const Model twin = over(image, [](Builder& b, ValueId x) { return b.map("SIN", {x}); });
        const auto flex = [&](const std::string& op) {
            flexbuffers::Builder options;
            options.Vector([&] {
                options.String(op);
                options.String("\x12" + std::string(1, static_cast<char>(op.size())) + op);
            });
            options.Finish();
            return Model::of(withLastOpAs(twin.graph(0), "Flex" + op, Buffer::of(options.GetBuffer())));
        };
        QCOMPARE(cured("cpu", flex("Sin"), twin), "lower-flex-op");
        QCOMPARE(whyLeft("cpu", flex("Digamma"), "lower-flex-op"), "it has no builtin form");

        const Model erf = loweredFor("cpu", flex("Erf")).result;
        const Sample input{{DType::Float32, image, Buffer::of(std::vector(90, -0.8F))}};
        const Tensor result = runtime().run(erf, entryOf(erf), {input}, Kernels::Builtin, {}).at(0).at(0);
        QVERIFY(std::abs(result.data.load<float>(0) - std::erf(-0.8F)) < 1e-6);
    }

    void mediaPipesTransposedConvolutionIsTheBuiltinOne()
    {
        const auto layer = [](bool isCustom) {
            return over({1, 4, 3, 3}, [&](Builder& b, ValueId x) {
                const ValueId weights = b.weights({2, 2, 2, 3});
                const ValueId bias = b.weights({2});
                const Attributes strides{{"stride_h", std::int64_t{1}}, {"stride_w", std::int64_t{2}}};
                return typedOp(b, "TRANSPOSE_CONV",
                               isCustom ? std::vector{x, weights, bias}
                                        : std::vector{b.ints({1, 4, 6, 2}), weights, x, bias},
                               {DType::Float32, {1, 4, 6, 2}}, strides);
            });
        };
        const Model custom = Model::of(
            withLastOpAs(layer(true).graph(0), "Convolution2DTransposeBias", Buffer::of(std::vector{1, 2, 1})));
        QCOMPARE(cured("micro", custom, layer(false)), "lower-custom-op");
        QVERIFY(Stopwatch{runtime()}.compare(reloaded(custom), layer(false)).before > 0);
    }

    void detectionsGetTheirRoom()
    {
        Builder b;
        const ValueId boxes = b.input({1, 5, 4});
        const Graph graph = b.finish(b.node("ADD_N", {boxes, boxes, b.filled({5, 4}, 0.5F)},
                                            std::vector(4, Value{.type = {DType::Float32, {}, false}})));
        flexbuffers::Builder options;
        options.Map([&] {
            options.Int("max_detections", 3);
            options.Int("max_classes_per_detection", 2);
        });
        options.Finish();
        const Model sized =
            loweredFor("micro",
                       Model::of(withLastOpAs(graph, "TFLite_Detection_PostProcess", Buffer::of(options.GetBuffer()))))
                .result;
        QCOMPARE(sized.graph(0).shape(graph.outputs()[0]), (Shape{1, 6, 4}));
        QVERIFY(targets::micro().refusedOps(sized).empty());
    }

    void hybridWeightsAreWidenedForMicro()
    {
        const auto layer = [](bool isHybrid) {
            return over({1, 8}, [&](Builder& b, ValueId x) {
                const ValueId weights =
                    isHybrid ? storedConstant(b, {2, 8}, DType::Int8, 4, scaled(0.25F)) : b.filled({2, 8}, 1);
                return b.op("FULLY_CONNECTED", {x, weights, noValue}, {1, 2});
            });
        };
        QCOMPARE(cured("micro", layer(true), layer(false)), "widen-hybrid");
        QCOMPARE(cured("gpu", layer(true)), "");
    }

    void wrongStoredShapesAreSettled()
    {
        const Model model = reloaded(over({1, 6}, [](Builder& b, ValueId x) {
            return b.op("ABS", {b.op("TANH", {x}, {1, -1})}, {1, 6});
        }));
        QCOMPARE(targets::micro().refusedOps(model).at(0).message,
                 "on micro, TANH gives 1×6 where the file stores 1×1, and nothing is resized");
        QCOMPARE(cured("micro", model), "settle-shapes");
    }

    void randomFloatGraphsAreCuredWithTheirResultsKept()
    {
        std::set<const Rule*> used;
        for (int seed = 0; seed < std::max(240, qEnvironmentVariableIntValue("GRAFT_TEST_GRAPHS")); ++seed) {
            const Model model = Model::of(withoutOverwrites(randomGraph(2'000'000 + seed)));
            const std::string target = seed / 4 % 2 == 0 ? "gpu" : "micro";
            const Rewrite rewrite = loweredFor(target, model);
            Verdict verdict = Checker(runtime()).checkHistory(model, rewrite.passes);
            const auto context = [&](const std::string& what) {
                return fmt::format("seed {}, {}: {}\n{}\nbecame\n{}", seed, target, what, print(model.graph(0)),
                                   print(rewrite.result.graph(0)));
            };
            QVERIFY2(verdict.status == Verdict::Status::Passed, context(verdictText(verdict)).c_str());
            QVERIFY2(std::ranges::count(rewrite.warnings, "endless-rules", &Diagnostic::code) == 0,
                     context("endless").c_str());
            // A rank that the interface has stays.
            const Graph& graph = rewrite.result.graph(0);
            const bool isCurable = seed % 4 < 2 && std::ranges::all_of(graph.outputs(), [&](ValueId id) {
                                       return graph.type(id).rank() <= 4;
                                   });
            for (const Diagnostic& left : isCurable ? targets::named(target).refusedOps(rewrite.result) : Diagnostics())
                QFAIL(context(left.message).c_str());
            for (const Pass& pass : rewrite.passes)
                used.insert(pass.rule);
        }
        for (const RuleSample* sample : RuleSample::all())
            QVERIFY2(ruleNamed(sample->rule).family != RuleFamily::Lowering || used.contains(&ruleNamed(sample->rule)),
                     sample->rule.data());
    }
};

namespace {

const RuleSuite loweringRulesTest(std::type_identity<LoweringRulesTest>{});

const RuleSample backwardsSample("lower-slice", RuleSample::AnyType, [](RandomGraph& g, Builder& b, ValueId x) {
    Shape shape = b.shape(x);
    if (shape.front() < 0 || shape.size() > 3)
        return noValue;
    const std::int64_t step = 1 + g.below(2);
    shape.front() = (shape.front() + step - 1) / step;
    shape.insert(shape.begin() + 1, 1);
    return b.op("STRIDED_SLICE", {x, b.ints({-1, 0}), b.ints({0, 0}), b.ints({-step, 1})}, shape,
                {{"end_mask", std::int64_t{1}}, {"new_axis_mask", std::int64_t{2}}});
});

const RuleSample pickedSample("lower-gather", RuleSample::AnyType, [](RandomGraph& g, Builder& b, ValueId x) {
    Shape shape = b.shape(x);
    if (shape.size() < 2 || std::min(shape[0], shape[1]) < 0)
        return noValue;
    Ints pairs;
    while (pairs.size() < 6)
        pairs.push_back(g.below(shape[pairs.size() % 2]));
    shape.erase(shape.begin());
    shape.front() = 3;
    return b.op("GATHER_ND", {x, b.tensor(int32Constant("pairs", {3, 2}, pairs))}, shape);
});

const RuleSample tiledSample("lower-tile", RuleSample::AnyType, [](RandomGraph& g, Builder& b, ValueId x) {
    Shape shape = b.shape(x);
    Ints copies;
    for (std::int64_t& size : shape)
        size *= copies.emplace_back(size < 0 ? 1 : 1 + g.below(2));
    return b.op("TILE", {x, b.ints(copies)}, shape);
});

const RuleSample longSample("lower-join", RuleSample::AnyType, [](RandomGraph& g, Builder& b, ValueId x) {
    const std::int64_t axis = g.staticAxis(x);
    std::vector parts(11, x);
    parts.at(static_cast<std::size_t>(g.below(11))) = g.activated(x);
    return axis < 0 ? noValue : b.concat(parts, axis);
});

const RuleSample
    broadcastProductSample("lower-matmul", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
        Shape shape = b.shape(x);
        if (!g.isImage(x) || shape[0] < 0)
            return noValue;
        const bool isFirst = g.below(2) == 0;
        const bool transposes = g.below(2) == 0;
        const std::int64_t depth = std::exchange(shape[isFirst ? 2 : 3], 3);
        const ValueId weights =
            b.weights(isFirst != transposes ? Shape{shape[1], 3, depth} : Shape{shape[1], depth, 3});
        return b.op("BATCH_MATMUL", isFirst ? std::vector{weights, x} : std::vector{x, weights}, shape,
                    {{isFirst ? "adj_x" : "adj_y", transposes}});
    });

const RuleSample twinsSample("lower-twin-inputs", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    return b.map("ADD", {x, b.map(g.any<const char*>({"SUB", "MINIMUM"}), {x, x})});
});

const RuleSample powerSample("lower-power", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    return b.map("POW", {b.map("ADD", {b.map("LOGISTIC", {x}), b.scalar(0.5F)}),
                         b.scalar(g.any<float>({-2, -0.5F, 0, 1.5F, 2, 5}))});
});

const RuleSample functionSample("lower-function", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    const std::string_view op = g.any<const char*>({"GELU", "GELU", "L2_NORMALIZATION", "LOG_SOFTMAX"});
    // A norm magnifies the rounding of what is nearly zero.
    return b.map(op, {op == "GELU" ? x : b.map("LOGISTIC", {x})},
                 op == "GELU" ? Attributes{{"approximate", g.below(2) == 0}} : Attributes{});
});

} // namespace

#include "lowering_rules.moc"
