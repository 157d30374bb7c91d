#include "app/cli/output.h"
#include "core/check/gpu_run.h"
#include "core/formats/tflite/micro/memory.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "core/session/advice.h"

#include <QJsonArray>

namespace graft::cli {
namespace {

std::string quotedForShell(const std::string& word)
{
    const auto isPlain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("-_./:=,").find(static_cast<char>(c)) != std::string::npos;
    };
    std::string quoted = "'";
    for (const char c : word)
        quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return std::ranges::all_of(word, isPlain) ? word : quoted + "'";
}

/// Prints the parts of the report as they come, or collects them for JSON.
class CheckReport {
public:
    CheckReport(const Arguments& arguments, const Model& model) : m_arguments(arguments), m_model(model) {}

    void addAdvice(const targets::Target& target, const Advice& advice)
    {
        QJsonArray ops;
        const OpsInJson jsonOp(m_model);
        for (const Diagnostic& op : advice.refused) {
            QJsonObject entry = jsonOp(op.graph, op.node);
            entry["cause"] = jsonText(op.code);
            entry["reason"] = jsonText(op.message);
            entry["fixed_by"] = !op.cure.empty() ? QJsonValue(jsonText(op.cure)) : QJsonValue();
            ops.append(entry);
            line(fmt::format("{}: {}{}", opText(m_model, op.graph, op.node), op.message,
                             !op.cure.empty() ? fmt::format(". The rule {} fixes it", op.cure) : ""));
        }
        m_json = {{"target", jsonText(target.name)},
                  {"describes", jsonText(target.source)},
                  {"static", true},
                  {"refused", ops}};
        line(target.verdictText(std::ssize(advice.refused)));
        if (const std::int64_t cured = advice.curedCount(); cured > 0)
            suggest(fmt::format("This fixes {}:", cured == std::ssize(advice.refused) ? "all" : std::to_string(cured)),
                    {"optimize", "--target", std::string(target.name)});
        QJsonArray offers;
        for (const Offer& offer : advice.offers) {
            offers.append(QJsonObject{{"title", jsonText(offer.title)},
                                      {"reason", jsonText(offer.reason)},
                                      {"ready", offer.isReady()},
                                      {"arguments", jsonTexts(offer.words)}});
            suggest(offer.reason + " If you agree:", offer.words);
        }
        m_json["offers"] = offers;
        m_isNegative |= !advice.refused.empty();
    }

    void addOldestRuntime()
    {
        const auto oldest = tflite::oldestRuntime(m_model);
        if (!oldest)
            return;
        m_json["oldest_runtime"] = jsonOldestRuntime(m_model);
        line(tflite::oldestRuntimeText(m_model, *oldest));
    }

    void addMemory()
    {
        const micro::Memory memory = micro::memoryOf(m_model);
        const std::int64_t flash = micro::flashBytes(m_model);
        QJsonObject json{{"activation_bytes", qint64{memory.activationBytes}},
                         {"arena_bytes", qint64{memory.arenaBytes}},
                         {"flash_bytes", qint64{flash}}};
        line(micro::memoryText(memory, flash));
        for (const auto& [name, limit, needed] :
             {std::tuple("ram", m_arguments.ram, memory.arenaBytes), std::tuple("flash", m_arguments.flash, flash)}) {
            if (!limit)
                continue;
            const std::int64_t spare = *limit - needed;
            json[QString("fits_") + name] = spare >= 0;
            line(spare >= 0 ? fmt::format("It fits in --{}, with {} to spare.", name, byteText(spare))
                            : fmt::format("It does not fit in --{}: it needs {} more.", name, byteText(-spare)));
            m_isNegative |= spare < 0;
        }
        m_json["memory"] = json;
    }

    void addGpuRun()
    {
        try {
            const auto data = m_arguments.choices.data.open();
            if (data)
                data->checkFits(m_model);
            const GpuRun run = runOnGpu(m_model, data, {});
            // JSON has no infinity.
            QJsonObject json{
                {"accelerated_ops", qint64{run.acceleratedOps}},
                {"other_ops", qint64{run.otherOps}},
                {"largest_error", run.largestError ? QJsonValue(std::min(*run.largestError, 1e300)) : QJsonValue()}};
            if (!run.failure.empty())
                json["failure"] = jsonText(run.failure);
            m_json["ran"] = json;
            line(run.text());
            m_isNegative |= !run.isWholeAndRight();
        } catch (const RuntimeUnavailable& error) {
            m_json["ran"] = QJsonValue();
            printLine(stderr, fmt::format("graft-cli: It was not run on the GPU: {}.", error.what()));
            m_couldNotRun = true;
        }
    }

    Status finish() const
    {
        if (m_arguments.json)
            printJson(m_json);
        if (m_couldNotRun)
            return Status::CouldNotRun;
        return m_isNegative ? Status::Negative : Status::Done;
    }

private:
    void line(const std::string& text) const
    {
        if (!m_arguments.json)
            say("{}", text);
    }

    void suggest(const std::string& sentence, std::vector<std::string> words) const
    {
        line(sentence);
        words.insert(words.begin() + 1, {m_arguments.model, "-o", "OUT.tflite"});
        std::ranges::transform(words, words.begin(), quotedForShell);
        line(fmt::format("  graft-cli {}", fmt::join(words, " ")));
    }

    const Arguments& m_arguments;
    const Model& m_model;
    QJsonObject m_json;
    bool m_isNegative = false;
    bool m_couldNotRun = false;
};

} // namespace

Status check(const Arguments& arguments)
{
    const targets::Target& target = targets::named(arguments.choices.target);
    if (arguments.run && &target != &targets::gpu())
        failFully("--run is for --target gpu.");
    if ((arguments.ram || arguments.flash) && &target != &targets::micro())
        failFully("--ram and --flash are for --target micro.");
    if (!arguments.run && !arguments.choices.data.empty())
        failFully("--data has no effect without --run.");
    Runtime runtime;
    Session session = chosenSession(arguments);
    printWarnings(session.model().warnings);
    if (!formatOf(session.model()).offersTargets)
        session.add({"convert"}, {runtime}, [&] { return Applied{conversionOf(session.model())}; });
    printWarnings(unusedDataFlags(arguments.choices.data, session.model(), session.model()));

    CheckReport report(arguments, session.model());
    report.addAdvice(target, adviceFor(session.model(), arguments.choices.target, runtime.evaluator()));
    report.addOldestRuntime();
    if (&target == &targets::micro())
        report.addMemory();
    if (arguments.run)
        report.addGpuRun();
    return report.finish();
}

} // namespace graft::cli
