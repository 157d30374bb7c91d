#include "tests/support/support.h"

#include "core/check/step_regions.h"
#include "core/formats/tflite/format.h"
#include "core/graph/validate.h"
#include "core/io/file.h"
#include "core/session/fields.h"

#include <QStringList>

namespace graft::test {
namespace {

void requireSameEnds(const Graph& before, const Graph& after)
{
    for (const auto ends : {&Graph::inputs, &Graph::outputs}) {
        const auto isSame = [&](ValueId first, ValueId second) {
            const Value& was = before.value(first);
            const Value& is = after.value(second);
            return was.name == is.name && was.type == is.type && sameEncoding(was, is);
        };
        if (!std::ranges::equal((before.*ends)(), (after.*ends)(), isSame))
            fail("the interface changed");
    }
}

} // namespace

std::string print(const Graph& graph)
{
    std::unordered_map<ValueId, std::size_t> numbers;
    const auto listed = [&](const std::vector<ValueId>& ids, bool areRead) {
        std::vector<std::string> items;
        for (const ValueId id : ids) {
            if (id == noValue)
                items.emplace_back("none");
            else if (areRead && graph.value(id).isConstant())
                items.push_back(constantText(graph, id, 8).value_or("<" + shapeText(graph.shape(id)) + ">"));
            else
                items.push_back(fmt::format("%{}", numbers.try_emplace(id, numbers.size()).first->second));
        }
        return fmt::format("{}", fmt::join(items, ", "));
    };

    listed(graph.inputs(), false);
    std::string text;
    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        const std::string activation = graph.dialect().activationName(node);
        const std::string inputs = listed(node.inputs, true);
        const std::string controls = node.controls.empty() ? "" : " after " + listed(node.controls, false);
        text += fmt::format("{} = {}{}({}){}\n", listed(node.outputs, false), node.op,
                            activation.empty() ? "" : "+" + activation, inputs, controls);
    }
    return text + "return " + listed(graph.outputs(), true);
}

QString printed(const Graph& graph)
{
    return QString::fromStdString(print(graph));
}

Buffer bytesOf(const Model& model)
{
    return joined(tflite::write(model).pieces);
}

Buffer joined(const std::vector<Buffer>& pieces)
{
    std::string bytes;
    for (const Buffer& piece : pieces)
        bytes += piece.text();
    return Buffer::ofText(bytes);
}

Model reloaded(const Model& model)
{
    return tflite::read(bytesOf(model));
}

QString textOf(const Diagnostics& warnings)
{
    return QString::fromStdString(fmt::format("{}", fmt::join(messagesOf(warnings), "\n")));
}

Command replacingConstant(const std::string& name, const std::filesystem::path& path)
{
    return {"constant", {{"tensor", jsonText(name)}, {"path", jsonPath(path)}}};
}

Runtime& runtime()
{
    static Runtime shared;
    return shared;
}

Rewrite applied(const Graph& graph, const QString& rules)
{
    RuleList list;
    for (const QString& name : rules.split(',', Qt::SkipEmptyParts))
        list.push_back(&ruleNamed(name.toStdString()));
    return applyRules(
        Model::of(graph), list.empty() ? defaultRules() : list,
        {.defaultOnly = list.empty(), .evaluator = runtime().evaluator(), .settings = {.areNamed = !list.empty()}});
}

QString rewritten(const Graph& graph, const QString& rules)
{
    const Rewrite rewrite = applied(graph, rules);
    for (const Diagnostic& warning : rewrite.warnings) {
        if (warning.code != "overwrite")
            fail("{}", warning.message);
    }
    const Checker checker(runtime());
    Verdict verdict = checker.checkHistory(Model::of(graph), rewrite.passes);
    for (const Pass& pass : rewrite.passes) {
        if (!changedRegions(pass).empty())
            verdict.merge(checker.checkStep({&pass, 1}));
    }
    if (verdict.status != Verdict::Status::Passed)
        fail("{}\n{}\nbecame\n{}", verdictText(verdict), print(graph), print(rewrite.result.graph(0)));

    const Model again = reloaded(rewrite.result);
    if (const auto defect = findDefect(again.graph(0)))
        fail("{}", *defect);
    if (print(again.graph(0)) != print(rewrite.result.graph(0)))
        fail("the export differs:\n{}", print(again.graph(0)));
    requireSameEnds(graph, again.graph(0));
    return printed(again.graph(0));
}

QString declined(const Graph& graph, std::string_view rule)
{
    const Findings findings = findMatches(Model::of(graph), {&ruleNamed(rule)});
    if (!findings.matches.empty())
        fail("it matches: {}", findings.matches.front().match.summary);
    QStringList reasons;
    for (const NearMiss& nearMiss : findings.nearMisses)
        reasons.append(QString::fromStdString(nearMiss.reason));
    return reasons.join('\n');
}

ValueId storedConstant(Builder& b, const Shape& shape, DType dtype, std::int64_t stored, Quantization quantization)
{
    std::vector<std::uint8_t> bytes;
    for (std::int64_t element = 0; element < elementCount(shape); ++element) {
        for (int bit = 0; bit < bitWidth(dtype); bit += 8)
            bytes.push_back(static_cast<std::uint8_t>(stored >> bit));
    }
    return b.tensor({.name = "stored",
                     .type = {dtype, shape},
                     .quantization = std::move(quantization),
                     .data = Buffer::of(std::move(bytes))});
}

Quantization scaled(float scale, std::int64_t zeroPoint)
{
    return {{scale}, {zeroPoint}};
}

QString errorOf(const std::function<void()>& call)
{
    try {
        call();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

void writeText(const std::filesystem::path& path, std::string_view text)
{
    writeFile(path, {Buffer::ofText(text)});
}

std::string readText(const std::filesystem::path& path)
{
    return std::string(readFile(path).text());
}

} // namespace graft::test
