#include "core/formats/tflite/format.h"
#include "core/graph/limits.h"
#include "core/io/file.h"
#include "core/io/model_file.h"
#include "tests/support/frozen_graphs.h"
#include "tests/support/memory_cap.h"
#include "tests/support/raw_model.h"

#include <QTemporaryDir>
#include <QTest>
#include <model_generated.h>

using namespace graft;
using namespace graft::test;
using namespace std::string_literals;

namespace {

namespace schema = tflite::schema;

constexpr rlim_t roomToRefuse = 200 << 20;
constexpr std::size_t megabyte = 1 << 20;

/// A file with one table of each kind, which its lists point at many times.
struct Repetition {
    std::size_t subgraphs = 1;
    std::size_t tensors = 1;
    std::size_t ops = 0;
    std::size_t nameSize = 1;
    std::size_t scales = 0;
    std::size_t customCodeSize = 0;
    std::size_t optionInts = 0;
    std::size_t weightBytes = 0;

    Buffer bytes() const
    {
        flatbuffers::FlatBufferBuilder b;
        const auto times = [&](std::size_t count, auto table) { return b.CreateVector(std::vector(count, table)); };
        const auto name = b.CreateString(std::string(nameSize, 'x'));
        const auto quantization = schema::CreateQuantizationParameters(b, 0, 0, times(scales, 1.0F));
        const auto tensor = schema::CreateTensor(b, 0, {}, 0, name, quantization);
        const auto options = schema::CreateReshapeOptions(b, times(optionInts, 1));
        const auto op = schema::CreateOperator(b, 0, 0, 0, schema::BuiltinOptions::ReshapeOptions, options.Union());
        const auto graph = schema::CreateSubGraph(b, times(tensors, tensor), 0, 0, times(ops, op));
        const auto code = schema::CreateOperatorCode(b, 32, b.CreateString(std::string(customCodeSize, 'x')));
        const auto buffer = schema::CreateBuffer(b, times(weightBytes, std::uint8_t{1}));
        schema::FinishModelBuffer(
            b, schema::CreateModel(b, 3, times(1, code), times(subgraphs, graph), 0, times(tensors, buffer)));
        return Buffer::of(std::vector(b.GetBufferPointer(), b.GetBufferPointer() + b.GetSize()));
    }
};

std::string protoField(char number, const std::string& message)
{
    std::string field(1, static_cast<char>(number << 3 | 2));
    std::size_t size = message.size();
    for (; size >= 0x80; size >>= 7)
        field += static_cast<char>(size | 0x80);
    return field + static_cast<char>(size) + message;
}

/// A node whose attribute is a function with such an attribute, and so on. Each level is three messages.
std::string nestedFunctions(int levels, bool isText)
{
    std::string value;
    for (int level = 0; level < levels; ++level)
        value = isText ? fmt::format("func {{ attr {{ value {{ {} }} }} }}", value)
                       : protoField(10, protoField(2, protoField(2, value)));
    return isText ? R"(node { name: "n" op: "NoOp" attr { value { )" + value + "} } }"
                  : protoField(1, protoField(1, "n") + protoField(2, "NoOp") + protoField(5, protoField(2, value)));
}

} // namespace

class LimitsTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    std::filesystem::path path() const { return m_folder.filePath("hostile.model").toStdString(); }

    Model opened(const Buffer& file) const
    {
        writeFile(path(), {file});
        const MemoryCap cap(roomToRefuse);
        return loadModel(path());
    }

    void verifyRefused(const Buffer& file, const QString& cause) const
    {
        const QString message = errorOf([&] { opened(file); });
        VERIFY_CONTAINS(message, "hostile.model");
        VERIFY_CONTAINS(message, cause);
    }

    static QString whyNotRun(const Model& model)
    {
        const MemoryCap cap(roomToRefuse);
        return QString::fromStdString(Checker(runtime()).compareModels(model, model).reason);
    }

private Q_SLOTS:
    void theCapHolds()
    {
#ifdef __SANITIZE_ADDRESS__
        QSKIP("ASan ends the process where an allocation fails, so there a test that needs too much fails that way.");
#else
        frozen::Text graph;
        graph.floats("splat", {200'000'000}, {1});
        verifyRefused(Buffer::ofText(graph.text()), "not enough memory");
#endif
    }

    void countsAreLimited()
    {
        verifyRefused(Repetition{.ops = limits::ops + 1, .weightBytes = 8 * megabyte}.bytes(),
                      "1000001 ops, and Graft's limit is 1000000");
        verifyRefused(Repetition{.subgraphs = 3, .ops = limits::ops / 2, .weightBytes = 16 * megabyte}.bytes(),
                      "1500000 ops");
        verifyRefused(Repetition{.tensors = limits::tensors + 1, .weightBytes = 16 * megabyte}.bytes(),
                      "4000001 tensors");
        verifyRefused(Repetition{.subgraphs = limits::subgraphs + 1, .tensors = 0}.bytes(), "100001 subgraphs");
        std::string nodes;
        for (std::int64_t count = 0; count <= limits::ops; ++count)
            nodes.append("\n\0", 2);
        verifyRefused(Buffer::ofText(nodes), "more nodes than Graft's limit of 1000000");
    }

    void whatIsSharedCountsEachTime()
    {
        verifyRefused(Repetition{.subgraphs = 50'000, .tensors = 50'000}.bytes(), "the same tables so often");
        for (const Repetition& file :
             {Repetition{.tensors = 5000, .nameSize = megabyte}, Repetition{.tensors = 5000, .scales = megabyte},
              Repetition{.ops = 5000, .customCodeSize = megabyte}, Repetition{.ops = 5000, .optionInts = megabyte}})
            verifyRefused(file.bytes(), "the same parts so often");

        RawModel raw;
        for (std::int64_t start = 0; start < 1000; ++start)
            raw.buffers.push_back({{"offset", 2 + start}, {"size", std::int64_t{megabyte}}});
        verifyRefused(Buffer::ofText(std::string(raw.bytes().text()) + std::string(megabyte, '\0')),
                      "the same parts so often");

        frozen::Text graph;
        graph.op("parts", "Unpack", {graph.input({})}, frozen::intAttr("num", 3'000'000));
        verifyRefused(Buffer::ofText(graph.text()), "the 3000000 results of 'parts'");
    }

    void sharedWeightsStayShared()
    {
        const Model model = opened(Repetition{.tensors = 5000, .nameSize = 1000, .weightBytes = 8 * megabyte}.bytes());
        QCOMPARE(model.graph(0).values().size(), 5000U);
        const MemoryCap cap(roomToRefuse);
        QVERIFY(bytesOf(model).size() < 16 * megabyte);
    }

    void customOptionsThatNeverEndAreShownAsBytes()
    {
        const auto fieldsShown = [&](int levels) {
            // Each list holds the one before it twice, and the map {"a": the last} follows them.
            std::string options = "a\0\0"s;
            for (int level = 0; level < levels; ++level)
                options += level == 0 ? "\2\1\2\x28\x28" : "\2\5\6\x28\x28";
            options += {1, static_cast<char>(options.size() + 1), 1, 1, 1, 9, 0x28, 2, 0x24, 1};
            RawModel raw;
            raw.codes[0] = {{"deprecated_builtin_code", std::int64_t{32}}, {"custom_code", "Mystery"s}};
            raw.operators[0].set("custom_options", Buffer::ofText(options));
            const Graph graph = opened(raw.bytes()).graph(0);
            const MemoryCap cap(roomToRefuse);
            return graph.node(graph.order().front()).native->describe();
        };
        QCOMPARE(fieldsShown(1).text("a"), "[ [  ], [  ] ]");
        QVERIFY(!fieldsShown(40).find("a"));
    }

    void rankIsLimited()
    {
        const auto files = [](std::int64_t rank) {
            const Shape shape(static_cast<std::size_t>(rank), 1);
            RawModel raw;
            raw.tensors[0].set("shape", shape);
            frozen::Text graph;
            graph.op("y", "Relu", {graph.input(shape)});
            return std::array{raw.bytes(), Buffer::ofText(graph.text())};
        };
        for (const Buffer& file : files(limits::rank))
            QCOMPARE(sizeOf(opened(file)).ops, 1);
        for (const Buffer& file : files(limits::rank + 1))
            verifyRefused(file, "'x' has rank 65, and Graft's limit is 64");
    }

    void nestingIsLimited()
    {
        for (const bool isText : {false, true}) {
            QCOMPARE(sizeOf(opened(Buffer::ofText(nestedFunctions(30, isText)))).ops, 1);
            verifyRefused(Buffer::ofText(nestedFunctions(2000, isText)), "limit of 100");
        }
        RawModel ring;
        ring.codes[0].set("deprecated_builtin_code", std::int64_t{119});
        ring.operators[0].set("builtin_options_type", std::int64_t{93});
        ring.operators[0].set("builtin_options", Records{{}});
        VERIFY_CONTAINS(whyNotRun(opened(ring.bytes())), "its subgraphs run each other in a ring");
    }

    void aSparseTensorMayNotExpandWithoutBound()
    {
        RawModel raw;
        raw.tensors[1].set("sparsity", Records{{{"traversal_order", Ints{0, 1}}}});
        raw.tensors[1].set("shape", Ints{30'000, 30'000});
        QCOMPARE(sizeOf(opened(raw.bytes())).weightBytes, 16);
        raw.tensors.push_back(raw.tensors[1]);
        verifyRefused(raw.bytes(), "sparse tensors expand to over Graft's limit of 4.0 GB");
    }

    void aHugeSplatIsShownAndKeptButNeverExpanded()
    {
        frozen::Text graph;
        graph.op("y", "Add", {graph.input(Shape{1}), graph.floats("splat", {100'000, 100'000}, {1})});
        const Model model = opened(Buffer::ofText(graph.text()));
        VERIFY_CONTAINS(model.warnings.at(0).message.c_str(), "limit of 1.0 GB, so 1 constant cannot be read");
        const MemoryCap cap(roomToRefuse);
        QVERIFY(frozen::written(model).size() < 2000);
        VERIFY_CONTAINS(errorOf([&] { frozen::converted(model); }), "cannot read the constant 'splat'");
    }

    void hugeTensorsAreNotComputed()
    {
        Builder filling;
        const ValueId splat = filling
                                  .node("FILL", {filling.ints({100'000, 100'000}), filling.scalar(1)},
                                        {{.name = "splat", .type = {DType::Float32, {100'000, 100'000}}}})
                                  .front();
        const Graph graph = filling.finish({filling.reduce("SUM", splat, {0, 1}, false)});
        VERIFY_CONTAINS(declined(graph, "fold-constants"), "it would add 40.0 GB");
        VERIFY_CONTAINS(whyNotRun(Model::of(graph)), "limit for running is 8.0 GB");

        Builder adding;
        std::vector<ValueId> inputs(100);
        std::ranges::generate(inputs, [&] { return adding.input({100'000'000}); });
        VERIFY_CONTAINS(whyNotRun(Model::of(adding.finish({adding.map("ADD_N", inputs)}))), "limit of 1.0 GB");
    }

    void packedFilesMayNotUnpackWithoutBound()
    {
        const Buffer plain = RawModel().bytes();
        std::string zip = zipOf("labels.txt", "cat", plain.size());
        zip[zip.find("PK\1\2") + 27] = '\x7f';
        const Model model = opened(Buffer::ofText(std::string(plain.text()) + zip));
        const MemoryCap cap(roomToRefuse);
        VERIFY_CONTAINS(errorOf([&] { tflite::format().attachments(model); }),
                        "would unpack to over Graft's limit of 1.0 GB");
    }
};

QTEST_GUILESS_MAIN(LimitsTest)
#include "limits_test.moc"
