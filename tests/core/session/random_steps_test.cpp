#include "core/data/npy.h"
#include "core/edits/edits.h"
#include "core/graph/print.h"
#include "core/notation/expression.h"
#include "core/session/fields.h"
#include "core/session/session.h"
#include "tests/core/quantize/quantizing.h"
#include "tests/support/frozen_graphs.h"
#include "tests/support/random_graph.h"

#include <QTemporaryDir>
#include <QTest>

#include <random>

using namespace graft;
using namespace graft::test;
using namespace graft::test::frozen;

/// Random edits, conversions and quantizations. A plain run of the exported file must bear out each verdict.
/// Set GRAFT_TEST_GRAPHS to try more graphs than CI does.
class RandomStepsTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::mt19937 m_random;

    static unsigned graphCount() { return std::max(400, qEnvironmentVariableIntValue("GRAFT_TEST_GRAPHS")) / 3; }
    std::filesystem::path path(const char* name) const { return m_folder.filePath(name).toStdString(); }

    template <typename List>
    auto pick(const List& list)
    {
        return list[m_random() % std::size(list)];
    }

    /// Inputs that no check has seen.
    Sample freshSample(const Graph& graph)
    {
        Sample sample;
        for (const ValueId input : graph.inputs())
            sample.push_back(uniformNoise(graph.value(input), -2, 2, m_random()));
        return sample;
    }

    Command constantEdit(const Model& model, const Node& node)
    {
        const Graph& graph = model.graph(0);
        const ValueId id = node.inputs.back() == noValue ? node.inputs.front() : node.inputs.back();
        writeFile(path("constant.npy"), writeNpy(uniformNoise(graph.value(id), -1, 1, m_random())));
        return replacingConstant(edits::referenceTo(model, {0, id}), path("constant.npy"));
    }

    Command randomCommand(const Model& model)
    {
        const Graph& graph = model.graph(0);
        const auto name = [&](ValueId id) { return edits::referenceTo(model, {0, id}); };
        const NodeId op = pick(graph.order());
        const ValueId input = pick(graph.inputs());
        const auto attributes = editableAttributes(graph, op);
        Shape batched = graph.shape(input);
        switch (m_random() % 12) {
        case 10:
        case 11: {
            const std::string other = notation::printName(name(graph.output(pick(graph.order()))));
            const std::vector<std::string> texts{other, "ADD(_, " + other + ")", "MUL(RELU(_), 0.5)",
                                                 "CONCATENATION(_, _)", "MEAN(_, [-1], keep_dims=true)"};
            return {m_random() % 2 == 0 ? "after" : "define",
                    {{"tensor", jsonText(name(graph.output(op)))}, {"expression", jsonText(pick(texts))}}};
        }
        case 0:
            return commands::cut({}, {name(graph.output(op)), name(pick(graph.outputs()))});
        case 1:
            return commands::cut({name(graph.output(op))}, {});
        case 2:
            return commands::bypass(model, {0, op});
        case 3:
            if (!attributes.empty()) {
                const auto [attribute, text, choices] = pick(attributes);
                return commands::setAttribute(model, {0, op}, attribute, choices.empty() ? "2" : pick(choices));
            }
            [[fallthrough]];
        case 4:
            return constantEdit(model, graph.node(op));
        case 5:
            if (!batched.empty())
                batched.front() = pick(Ints{3, dynamicSize});
            return commands::setShapes({{name(input), batched}});
        case 6:
            return m_random() % 2 == 0 ? Command{"channels-last", {{"tensor", jsonText(name(pick(graph.outputs())))}}}
                                       : commands::changeAllTypes("float32", "float32");
        case 7:
            return commands::applyRules({}, {});
        default:
            return commands::quantize({.mode = static_cast<quantize::Mode>(m_random() % 4)},
                                      {.format = {Range{-2, 2}}, .isRandom = true});
        }
    }

    static void requireAlike(const Sample& wanted, const Sample& got, const Graph& graph, std::string_view what)
    {
        for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
            const Quantization& scale = graph.value(graph.outputs().at(slot)).quantization;
            if (!differenceOf(wanted[slot], scale, got.at(slot), scale).isWithin(modelRounding))
                fail("output {} is not {}", slot, what);
        }
    }

    static Sample meaningOf(const Model& model, const Entry& entry, const Sample& sample)
    {
        return runtime().run(model, entry, {sample}, Kernels::Builtin, {}).front();
    }

    static void requireReportedNoise(const Model& before, const Model& file, const Step& step)
    {
        const auto samples = DataChoice::of(step.command).open()->firstSamples(before, entryOf(before), 4);
        for (const quantize::OutputReport& output : step.report->outputs) {
            const std::vector<ValueId>& ends = before.graph(0).outputs();
            const auto slot = static_cast<std::size_t>(std::ranges::find(ends, output.tensor) - ends.begin());
            std::array<std::vector<Sample>, 2> results;
            for (const Sample& sample : samples) {
                results[0].push_back({meaningOf(before, entryOf(before), sample).at(slot)});
                results[1].push_back(
                    {runtime().runAsDeployed(file, entryOf(file), sample, Kernels::Builtin, {}).at(slot)});
            }
            const double decibels = output.hasSignal ? decibelsBetween(results[0], results[1]) : INFINITY;
            // Above that, one near tie in the float model's own rounding makes the difference.
            if (decibels < std::min(output.decibels - 3, 30.0))
                fail("'{}' has {} dB, and the report says {}", output.name, decibels, output.decibels);
        }
    }

    /// For a session whose last step has passed.
    void requireTrueVerdict(const Session& session, const Verdict& verdict)
    {
        const Step& step = *session.step(1);
        const Model& before = session.step(0)->model;
        saveModel(step.model, path("out.tflite"));
        const Model file = loadModel(path("out.tflite"));
        const Graph& graph = file.graph(0);
        const Sample sample = freshSample(graph);
        const Sample plain = runtime().runAsDeployed(file, entryOf(file), sample, Kernels::Builtin, {});
        runtime().runAsDeployed(file, entryOf(file), sample, Kernels::Xnnpack, {});
        requireAlike(meaningOf(step.model, entryOf(step.model), sample), plain, graph, "what the graph means");
        for (std::size_t slot = 0; slot < plain.size(); ++slot) {
            const Graph& edited = step.model.graph(0);
            if (!edited.value(edited.outputs()[slot]).native &&
                plain[slot].shape != graph.value(graph.outputs()[slot]).concreteShape())
                fail("output {} is {}, which is not its stored shape", slot, shapeText(plain[slot].shape));
        }
        if (step.report)
            requireReportedNoise(before, file, step);
        if (step.command.kind == "shape" || step.command.kind == "type" ||
            before.graph(0).inputs() != step.model.graph(0).inputs())
            return;
        // An output that has kept its id has kept its meaning, or at least its type if the step is lossy and silent.
        const Sample old = meaningOf(
            before, {{}, 0, entryOf(before).inputs, portsOf(before.graph(0), step.model.graph(0).outputs())}, sample);
        if (step.command.kind == "rules" || step.command.kind == "cut")
            requireAlike(old, plain, graph, "what it was");
        else if (step.notes.empty() && step.warnings.empty() && verdict.difference.empty() &&
                 !std::ranges::equal(old, plain, {}, &Tensor::type, &Tensor::type))
            fail("an output changed in silence");
    }

    struct Frozen {
        std::string text;
        Floats result;
    };

    /// Nodes in any order and with control edges, and what they compute from the input.
    Frozen randomFrozenGraph(const Floats& input)
    {
        using Function = float (*)(float, float);
        const std::vector<std::pair<const char*, Function>> ops{
            {"AddV2", [](float x, float y) { return x + y; }},
            {"Mul", [](float x, float y) { return x * y; }},
            {"Maximum", [](float x, float y) { return std::max(x, y); }},
            {"Tanh", [](float x, float) { return std::tanh(x); }},
            {"Relu", [](float x, float) { return std::max(x, 0.0F); }},
            {"Softplus", [](float x, float) { return std::max(x, 0.0F) + std::log1p(std::exp(-std::abs(x))); }},
            {"Identity", [](float x, float) { return x; }}};
        Text text;
        std::vector<std::pair<std::string, Floats>> tensors{{text.input(Shape{4}), input}};
        for (int index = 0; index < 8; ++index) {
            const std::size_t which = m_random() % ops.size();
            const std::string name = fmt::format("n{}", index);
            auto other = pick(tensors);
            std::vector reads{tensors.back().first};
            if (which < 3 && m_random() % 2 == 0)
                other = {text.floats(name + "/c", {4}, wave({4}), fmt::format(R"( input: "^{}")", other.first)),
                         wave({4})};
            if (which < 3 || m_random() % 3 == 0)
                reads.push_back((which < 3 ? "" : "^") + other.first);
            Floats result(4);
            std::ranges::transform(tensors.back().second, other.second, result.begin(), ops[which].second);
            tensors.emplace_back(text.op(name, ops[which].first, reads), result);
        }
        QStringList lines = QString::fromStdString(text.text()).split('\n');
        std::shuffle(lines.begin(), lines.end(), m_random);
        return {lines.join('\n').toStdString(), tensors.back().second};
    }

private Q_SLOTS:
    void aPlainRunBearsOutEveryVerdict()
    {
        std::map<std::string, int> passed;
        for (unsigned seed = 0; seed < graphCount(); ++seed) {
            m_random.seed(seed);
            Model model = reloaded(Model::of(randomGraph(2'000'000 + seed)));
            for (int count = 0; count < 4 && !model.graph(0).order().empty() && !model.graph(0).inputs().empty();
                 ++count) {
                Session session({.model = model});
                Command command;
                // Most random edits make no sense, and are refused.
                errorOf([&] { session.add(command = randomCommand(model), {runtime()}); });
                const Verdict verdict = session.currentIndex() == 0 ? Verdict::notChecked(Verdict::Gap::Skipped, "")
                                                                    : session.check({runtime()}).verdict;
                if (verdict.status != Verdict::Status::Passed)
                    continue;
                const QString error = errorOf([&] { requireTrueVerdict(session, verdict); });
                if (!error.isEmpty())
                    fmt::print(stderr, "{}\nbecame\n{}\n", print(model.graph(0)), print(session.model().graph(0)));
                QVERIFY2(error.isEmpty(),
                         fmt::format("seed {}, {}: {}", seed, titleOf(command), error.toStdString()).c_str());
                ++passed[command.kind];
                model = session.model();
            }
        }
        for (const char* kind : {"cut", "bypass", "attribute", "constant", "shape", "channels-last", "type", "rules",
                                 "quantize", "after", "define"})
            QVERIFY2(passed[kind] > 0, kind);
    }

    void frozenGraphsInAnyOrderKeepTheirMeaning()
    {
        const Floats input{-1.5F, -0.25F, 0.5F, 1};
        for (unsigned seed = 0; seed < graphCount(); ++seed) {
            m_random.seed(seed);
            const auto [text, result] = randomFrozenGraph(input);
            const Model model = parsed(text);
            const auto nodeNames = [](const std::string& file) {
                QStringList names = QString::fromStdString(file).split("name: ");
                std::ranges::for_each(names, [](QString& rest) { rest = rest.section('"', 1, 1); });
                return names;
            };
            QCOMPARE(nodeNames(written(model)), nodeNames(text));
            Session session({.model = model});
            if (seed % 2 == 0)
                session.add(commands::applyRules({}, {}), {runtime()});
            session.add(Command{"convert"}, {runtime()});
            session.add(commands::applyRules({}, {}), {runtime()});
            const Verdict verdict = session.check({runtime()}).verdict;
            QVERIFY2(verdict.status == Verdict::Status::Passed, (verdict.reason + '\n' + text).c_str());
            const Model file = reloaded(session.model());
            const Sample plain = runtime().runAsDeployed(
                file, entryOf(file), {{DType::Float32, {4}, Buffer::of(input)}}, Kernels::Builtin, {});
            QCOMPARE(plain.size(), 1);
            QVERIFY2(
                differenceOf({DType::Float32, {4}, Buffer::of(result)}, {}, plain.front(), {}).isWithin(stepRounding),
                text.c_str());
        }
    }
};

QTEST_GUILESS_MAIN(RandomStepsTest)
#include "random_steps_test.moc"
