#include "core/data/npy.h"
#include "core/formats/tflite/format.h"
#include "core/inspect/constant_view.h"
#include "core/inspect/costs.h"
#include "core/inspect/file_diff.h"
#include "core/inspect/reach.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/raw_model.h"
#include "tests/support/support.h"

#include <QTest>
#include <flatbuffers/flexbuffers.h>

#include <cmath>
#include <numeric>

using namespace graft;
using namespace graft::test;

class InspectTest : public QObject {
    Q_OBJECT

    using Numbers = std::vector<double>;

    static Attributes::Value whole(std::int64_t number) { return number; }

    static ConstantView weightsOf(const RawModel& raw)
    {
        return {tflite::read(raw.bytes()).graph(0), idAt<ValueId>(1), runtime().evaluator()};
    }

    static Numbers numbersOf(const ConstantView& view, bool dequantized)
    {
        Numbers numbers(view.size());
        for (std::size_t index = 0; index < numbers.size(); ++index)
            numbers[index] = view.at(index, dequantized);
        return numbers;
    }

    /// Its weights are 1, -1, 7 and -8.
    static RawModel fourBitModel(const Attributes& quantization)
    {
        RawModel raw;
        raw.buffers[1] = {{"data", Buffer::of(std::vector<std::uint8_t>{0xf1, 0x87})}};
        raw.tensors[1].set("type", whole(17));
        raw.tensors[1].set("quantization", Records{quantization});
        return raw;
    }

    /// Its one packed file holds "123456789", whose checksum is the check value of CRC-32.
    static Model withLabels(const RawModel& raw, std::string_view contents = "123456789")
    {
        const Buffer head = raw.bytes();
        std::string zip = zipOf("labels.txt", contents, head.size());
        zip.replace(14, 4, "\x26\x39\xf4\xcb");
        zip.replace(zip.find("PK\1\2") + 16, 4, "\x26\x39\xf4\xcb");
        return tflite::read(Buffer::ofText(std::string(head.text()) + zip));
    }

    struct Variation {
        const char* scope = "";
        float lastWeight = 4;
        const char* activation = "TANH";
        bool hasExtraOp = false;
        bool swapsBranches = false;
    };

    /// output = activation(input × weights) + |input|. The ends keep their names in every scope.
    static Model variant(const Variation& variation)
    {
        Builder b;
        const ValueId x = b.input({1, 4});
        b.setScope(variation.scope);
        const ValueId early = variation.swapsBranches ? b.map("ABS", {x}) : noValue;
        ValueId left = b.map("MUL", {x, b.floats({4}, {1, 2, 3, variation.lastWeight})});
        left = b.map(variation.activation, {variation.hasExtraOp ? b.map("NEG", {left}) : left});
        const ValueId right = variation.swapsBranches ? early : b.map("ABS", {x});
        b.setScope("");
        return reloaded(Model::of(b.finish({b.map("ADD", {left, right})})));
    }

    /// "-TANH +NEG ~ADD", sorted, for what was removed, added and changed.
    static QString changesBetween(const Model& first, const Model& second)
    {
        const FileDiff found = diffFiles(first, second);
        QStringList words;
        for (const NodeChange& change : found.changes) {
            const Graph& graph = (change.kind == ChangeKind::Removed ? first : found.aligned).graph(0);
            words.append(QString("-+~").at(static_cast<int>(change.kind)) +
                         QString::fromStdString(graph.node(change.node).op));
        }
        words.sort();
        return words.join(' ');
    }

    static QString opsIn(const Graph& graph, const std::unordered_set<NodeId>& nodes)
    {
        QStringList names;
        for (const NodeId id : graph.order()) {
            if (nodes.contains(id))
                names.append(QString::fromStdString(graph.node(id).op));
        }
        return names.join(' ');
    }

private Q_SLOTS:
    void statisticsLeaveOutWhatIsNotFinite()
    {
        Builder b;
        const ValueId id = b.floats({2, 3}, {-1, 0, NAN, 2, INFINITY, 3});
        const Statistics found = ConstantView(b.graph(), id, {}).statistics(false);
        QCOMPARE((Numbers{found.min, found.max, found.mean}), (Numbers{-1, 3, 1}));
        QCOMPARE(found.deviation, std::sqrt(2.5));
        QCOMPARE(found.zeros, 1U);
        QCOMPARE(found.notFinite, 2U);
        const auto& [low, high, counts] = found.histogram;
        QCOMPARE(low, -1.0);
        QCOMPARE(high, 3.0);
        QCOMPARE((Numbers{counts.front(), counts.back(), std::reduce(counts.begin(), counts.end())}),
                 (Numbers{1, 1, 4}));
    }

    void eachChannelHasItsOwnScale()
    {
        Builder b;
        const ValueId id = b.tensor({.name = "weights",
                                     .type = {DType::Int8, {2, 2}},
                                     .quantization = {{0.5F, 2}, {0, 1}, 1},
                                     .data = Buffer::of(std::vector<std::int8_t>{-2, -2, 1, 0})});
        const ConstantView view(b.graph(), id, {});
        QCOMPARE(numbersOf(view, false), (Numbers{-2, -2, 1, 0}));
        QCOMPARE(numbersOf(view, true), (Numbers{-1, -6, 0.5, -2}));
        QCOMPARE(view.statistics(false).histogram.counts, (Numbers{2, 0, 1, 1}));
        std::string file;
        for (const Buffer& piece : writeNpy(view.tensor(true)))
            file += piece.text();
        QCOMPARE(readNpy(Buffer::ofText(file)),
                 (Tensor{DType::Float32, {2, 2}, Buffer::of(std::vector{-1.0F, -6.0F, 0.5F, -2.0F})}));
    }

    void float16WeightsShowThroughTheirOp()
    {
        Builder b;
        const ValueId id = b.halves({2}, {0.25F, -3});
        QCOMPARE(numbersOf({b.graph(), id, {}}, false), (Numbers{0.25, -3}));
        const ValueId x = b.input({2});
        QCOMPARE(errorOf([&] { numbersOf({b.graph(), x, {}}, false); }), "it is not a constant");
    }

    void fourBitWeightsAreUnpacked()
    {
        const ConstantView view = weightsOf(fourBitModel({{"scale", Numbers{0.5}}, {"zero_point", Ints{0}}}));
        QCOMPARE(numbersOf(view, false), (Numbers{1, -1, 7, -8}));
        QCOMPARE(numbersOf(view, true), (Numbers{0.5, -0.5, 3.5, -4}));
        QCOMPARE(view.tensor(false), (Tensor{DType::Int8, {4}, Buffer::of(std::vector<std::int8_t>{1, -1, 7, -8})}));
    }

    void eachBlockHasItsOwnScale()
    {
        const Attributes blocks{{"scales", whole(0)}, {"zero_points", whole(-1)}, {"block_size", whole(2)}};
        RawModel raw = fourBitModel({{"details_type", whole(2)}, {"details", Records{blocks}}});
        raw.buffers.push_back({{"data", Buffer::of(std::vector{2.0F, 0.25F})}});
        raw.tensors[0] = {{"shape", Ints{2}}, {"buffer", whole(2)}};
        raw.graph.set("inputs", Ints{});
        QCOMPARE(numbersOf(weightsOf(raw), true), (Numbers{2, -2, 1.75, -2}));
    }

    void theScalesOfBlocksMayComeAfterTheirWeights()
    {
        const Attributes blocks{{"scales", whole(3)}, {"zero_points", whole(-1)}, {"block_size", whole(2)}};
        RawModel raw = fourBitModel({{"details_type", whole(2)}, {"details", Records{blocks}}});
        raw.buffers.push_back({{"data", Buffer::of(std::vector{2.0F, 0.25F})}});
        raw.tensors.push_back({{"shape", Ints{2}}, {"buffer", whole(2)}});
        QCOMPARE(numbersOf(weightsOf(raw), true), (Numbers{2, -2, 1.75, -2}));
    }

    void sparseWeightsAreMadeDense()
    {
        const Attributes rows{{"dense_size", whole(2)}};
        const Attributes columns{{"format", whole(1)},
                                 {"array_segments_type", whole(1)},
                                 {"array_segments", Records{{{"values", Ints{0, 1, 4}}}}},
                                 {"array_indices_type", whole(1)},
                                 {"array_indices", Records{{{"values", Ints{2, 0, 1, 3}}}}}};
        RawModel raw;
        raw.tensors[1].set("shape", Ints{2, 4});
        raw.tensors[1].set("sparsity",
                           Records{{{"traversal_order", Ints{0, 1}}, {"dim_metadata", Records{rows, columns}}}});
        const ConstantView view = weightsOf(raw);
        QCOMPARE(numbersOf(view, false), (Numbers{0, 0, 1, 0, 2, 3, 0, 4}));
        QCOMPARE(view.statistics(false).zeros, 4U);
    }

    void customOptionsAreDecoded()
    {
        flexbuffers::Builder map;
        map.Map([&] {
            map.Int("max_detections", 10);
            map.Float("threshold", 0.5F);
            map.Bool("use_regular_nms", true);
        });
        map.Finish();
        const auto shownFor = [](const Buffer& options) {
            RawModel raw;
            raw.codes[0] = {{"deprecated_builtin_code", whole(32)}, {"custom_code", std::string("Detect")}};
            raw.operators[0].set("custom_options", options);
            const Model model = tflite::read(raw.bytes());
            return model.graph(0).node(model.graph(0).order().at(0)).native->describe();
        };
        const Attributes shown = shownFor(Buffer::of(map.GetBuffer()));
        QCOMPARE(shown.text("max_detections"), "10");
        QCOMPARE(shown.text("threshold"), "0.5");
        QCOMPARE(shown.text("use_regular_nms"), "true");
        const Attributes opaque = shownFor(Buffer::ofText("no map here"));
        QCOMPARE(opaque.entries().size(), 2U);
        QCOMPARE(attributeText(*opaque.find("custom options")), "11 bytes");
    }

    void metadataAndPackedFilesAreListed()
    {
        RawModel raw;
        raw.buffers.push_back({{"data", Buffer::ofText("by Ada")}});
        raw.model.set("metadata", Records{{{"name", std::string("note")}, {"buffer", whole(2)}}});
        const std::vector<Attachment> found = tflite::format().attachments(withLabels(raw));
        QCOMPARE(found.size(), 2U);
        QCOMPARE(found[0].name + ": " + previewOf(found[0], 100), "note: by Ada");
        QCOMPARE(found[1].name + ": " + previewOf(found[1], 100), "labels.txt: 123456789");
        QVERIFY(!found[0].isPackedFile && found[1].isPackedFile);
        VERIFY_CONTAINS(errorOf([&] { tflite::format().attachments(withLabels(raw, "023456789")); }), "damaged");
    }

    void previewsAreShortAndReadable()
    {
        QCOMPARE(previewOf({"", Buffer::ofText("cat\ndog\n")}, 3), "cat\n… 8 B in all");
        QCOMPARE(previewOf({"", Buffer::ofText("\1\2image\3no\4")}, 100),
                 "11 B of binary data, with this text in it:\n\nimage");
    }

    void layersAreCounted()
    {
        Builder b;
        const ValueId wide = b.conv(b.input({1, 8, 8, 3}), {.channels = 8});
        const ValueId flat = b.reshape(b.conv(wide, {.channels = 0, .stride = 2}), {1, 128});
        const Graph graph = b.finish({b.op("FULLY_CONNECTED", {flat, b.weights({10, 128}), b.weights({10})}, {1, 10})});
        const GraphCosts costs = costsOf(Model::of(graph)).graphs.at(0);
        const auto row = [](const Cost& cost) {
            return Ints{cost.parameters, cost.weightBytes, cost.multiplyAccumulates, cost.liveBytes};
        };
        QCOMPARE(costs.ops.size(), 4U);
        QCOMPARE(row(costs.ops[0].own), (Ints{224, 896, 64 * 216, (192 + 512) * 4}));
        QCOMPARE(row(costs.ops[1].own), (Ints{80, 320, 16 * 72, (512 + 128) * 4}));
        QCOMPARE(row(costs.ops[2].own), (Ints{0, 8, 0, (128 + 128) * 4}));
        QCOMPARE(row(costs.ops[3].own), (Ints{1290, 5160, 1280, (128 + 10) * 4}));
        QCOMPARE(row(costs.total), (Ints{1594, 6384, 16256, 2816}));
        QCOMPARE(costs.peak, graph.producer(wide));
    }

    void sharedWeightsCountOnceAndSkipEdgesStayAlive()
    {
        Builder b;
        const ValueId x = b.input({1, 4});
        const ValueId weights = b.halves({4}, {1, 2, 3, 4});
        const GraphCosts costs =
            costsOf(Model::of(b.finish({b.map("ADD", {b.map("MUL", {b.map("MUL", {x, weights}), weights}), x})})))
                .graphs.at(0);
        QCOMPARE(costs.ops.size(), 3U);
        QCOMPARE((Ints{costs.ops[0].own.parameters, costs.ops[1].own.parameters}), (Ints{4, 0}));
        QCOMPARE((Ints{costs.total.parameters, costs.total.weightBytes, costs.total.liveBytes}), (Ints{4, 8, 48}));
    }

    void aLoopCountsOnceForEachTurn()
    {
        const Model model = loopOverLayer(5);
        const ModelCosts costs = costsOf(model);
        QCOMPARE(costs.total.multiplyAccumulates, 16 + 5 * 16);
        QCOMPARE(costs.total.weightBytes, sizeOf(model).weightBytes);
        QCOMPARE(costs.graphs.at(1).runs, 6);
        QCOMPARE(costs.openLoops, 0);
        const ModelCosts open = costsOf(loopOverLayer({}));
        QCOMPARE((Ints{open.total.multiplyAccumulates, open.openLoops}), (Ints{16 + 16, 1}));
    }

    void ofTwoBranchesTheCostlierCounts()
    {
        const auto branch = [](std::int64_t layers) {
            return std::make_shared<const Graph>(clampedLayers(static_cast<int>(layers), 4));
        };
        Builder b;
        const auto results =
            b.node("IF", {b.input({}, DType::Bool), b.input({1, 4})}, {{.type = {DType::Float32, {1, 4}}}},
                   {{"then_subgraph_index", std::int64_t{1}}, {"else_subgraph_index", std::int64_t{2}}});
        const Model model{{std::make_shared<const Graph>(b.finish(results)), branch(1), branch(3)}};
        QCOMPARE(costsOf(model).total.multiplyAccumulates, 3 * 16);
        QCOMPARE(costsOf(model).total.weightBytes, sizeOf(model).weightBytes);
    }

    void matrixProductsAreCounted()
    {
        Builder b;
        const Graph graph = b.finish({b.op("BATCH_MATMUL", {b.input({2, 3, 5}), b.input({2, 5, 7})}, {2, 3, 7})});
        QCOMPARE(costsOf(Model::of(graph)).total.multiplyAccumulates, 2 * 3 * 5 * 7);
        QCOMPARE(amountText(9999), "9999");
        QCOMPARE(amountText(999'960), "1.0 M");
        QCOMPARE(amountText(3'240'000'000), "3.2 G");
    }

    void reachFollowsOneDirection()
    {
        const Graph graph = variant({}).graph(0);
        const auto resultOf = [&](std::size_t position) { return graph.output(graph.order().at(position)); };
        QCOMPARE(opsIn(graph, reachOf(graph, {resultOf(1)}, Direction::Upstream)), "MUL TANH");
        QCOMPARE(opsIn(graph, reachOf(graph, {resultOf(0)}, Direction::Downstream)), "TANH ADD");
        QCOMPARE(opsIn(graph, reachOf(graph, graph.inputs(), Direction::Upstream)), "");
    }

    void namesAndOrderAreNoDifference()
    {
        QVERIFY(diffFiles(variant({}), variant({})).empty());
        QVERIFY(diffFiles(variant({}), variant({.scope = "other", .swapsBranches = true})).empty());
    }

    void changedWeightsComeWithTheirLargestDifference()
    {
        const Model retrained = variant({.scope = "other", .lastWeight = 4.25F, .swapsBranches = true});
        QCOMPARE(changesBetween(variant({}), retrained), "~MUL");
        const NodeChange change = diffFiles(variant({}), retrained).changes.at(0);
        QCOMPARE(change.largestDifference, 0.25);
        QCOMPARE(change.fields.back().after, "differ by up to 0.25");
    }

    void addedAndRemovedOpsAreFoundAmongRenamedOnes()
    {
        const Model longer = variant({.scope = "other", .hasExtraOp = true});
        QCOMPARE(changesBetween(variant({}), longer), "+NEG ~TANH");
        QCOMPARE(changesBetween(longer, variant({})), "-NEG ~TANH");
        QCOMPARE(changesBetween(variant({}), variant({.scope = "other", .activation = "SIN"})), "+SIN -TANH ~ADD");
    }

    void swappedOperandsAreADifference()
    {
        const auto difference = [](bool isSwapped) {
            Builder b;
            const std::array inputs{b.input({4}), b.input({4})};
            return reloaded(Model::of(b.finish({b.map("SUB", {inputs.at(isSwapped), inputs.at(!isSwapped)})})));
        };
        QCOMPARE(changesBetween(difference(false), difference(true)), "~SUB");
    }

    void whatSurroundsTheOpsIsCompared()
    {
        RawModel raw;
        raw.tensors[0].set("name", std::string("image"));
        const FileDiff found = diffFiles(tflite::read(RawModel().bytes()), withLabels(raw));
        QVERIFY(found.changes.empty());
        QCOMPARE(found.surroundings.front(), (FieldChange{"input 0", "x: float32 1×4", "image: float32 1×4"}));
        QCOMPARE(found.surroundings.back(), (FieldChange{"packed file 'labels.txt'", "", "9 bytes"}));
    }
};

QTEST_GUILESS_MAIN(InspectTest)
#include "inspect_test.moc"
