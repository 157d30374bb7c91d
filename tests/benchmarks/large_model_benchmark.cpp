// Compares a model with 3 GB of weights with the same graph with tiny ones, and its export with `cp` and `sync`.
// Usage: graft-large-model-benchmark [FOLDER]. It needs 7 GB there, or else in the build folder, and frees them again.

#include "core/io/model_file.h"
#include "tests/benchmarks/timing.h"
#include "tests/support/support.h"

#include <QDir>
#include <QProcess>
#include <QTemporaryDir>

#include <unistd.h>

#include <cmath>
#include <fstream>

namespace {

using namespace graft;
using test::median;
using test::secondsOf;

constexpr std::size_t layers = 192;

/// Each layer's weights start a little further into one pool, so they differ without being held in memory.
Model denseLayers(std::int64_t width)
{
    constexpr std::size_t shift = 16;
    const auto count = static_cast<std::size_t>(width * width);
    std::vector<float> numbers(count + layers * shift);
    std::mt19937 random(1);
    std::normal_distribution<float> normal(0, std::sqrt(2.0F / static_cast<float>(width)));
    std::ranges::generate(numbers, [&] { return normal(random); });
    const Buffer pool = Buffer::of(std::move(numbers));

    tflite::Builder b;
    ValueId x = b.input({1, width});
    for (std::size_t layer = 0; layer < layers; ++layer) {
        const ValueId weights = b.tensor({.name = "weights",
                                          .type = {DType::Float32, {width, width}},
                                          .data = pool.slice(layer * shift * sizeof(float), count * sizeof(float))});
        x = b.op("FULLY_CONNECTED", {x, weights, b.weights({width})}, {1, width});
        x = b.map("MINIMUM", {b.map("MAXIMUM", {x, b.scalar(0)}), b.scalar(6)});
    }
    return Model::of(b.finish({x}));
}

/// The memory that no file backs, or zero once the process has ended.
double heapBytesOf(qint64 process)
{
    std::ifstream status(fmt::format("/proc/{}/status", process));
    double kilobytes = 0;
    for (std::string word; status >> word && word != "RssAnon:";) {
    }
    status >> kilobytes;
    return 1024 * kilobytes;
}

struct Costs {
    std::vector<double> seconds;
    std::vector<double> heapBytes;

    void measure(const QString& program, const QStringList& arguments)
    {
        QProcess process;
        process.setProcessChannelMode(QProcess::MergedChannels);
        double heap = 0;
        seconds.push_back(secondsOf([&] {
            process.start(program, arguments);
            while (process.state() != QProcess::NotRunning && !process.waitForFinished(2))
                heap = std::max(heap, heapBytesOf(process.processId()));
        }));
        heapBytes.push_back(heap);
        if (process.error() == QProcess::FailedToStart || process.exitStatus() != QProcess::NormalExit ||
            process.exitCode() != 0)
            fail("{} failed: {}", program.toStdString(), process.readAll().toStdString());
    }
};

void compareOpening(const QDir& folder)
{
    constexpr int rounds = 9;
    Costs large;
    Costs tiny;
    for (int round = 0; round < rounds; ++round) {
        for (const auto& [costs, name] : {std::pair(&large, "large.tflite"), std::pair(&tiny, "tiny.tflite")})
            costs->measure((programFolder() / "graft").c_str(),
                           {folder.filePath(name), "--screenshot", folder.filePath("window.png")});
    }
    fmt::print("Open, time: {:.3f} s against {:.3f} s with tiny weights, ratio {:.2f} (goal 1.5)\n",
               median(large.seconds), median(tiny.seconds), median(large.seconds) / median(tiny.seconds));
    fmt::print("Open, heap: {:.1f} MB against {:.1f} MB with tiny weights, ratio {:.2f} (goal 1.5)\n",
               median(large.heapBytes) / 1e6, median(tiny.heapBytes) / 1e6,
               median(large.heapBytes) / median(tiny.heapBytes));
}

void measureQuantizing(const QDir& folder)
{
    Costs costs;
    costs.measure((programFolder() / "graft-cli").c_str(),
                  {"quantize", folder.filePath("large.tflite"), "-o", folder.filePath("output.tflite"), "--mode",
                   "int4", "--block", "32"});
    const double megabytes = costs.heapBytes.front() / 1e6;
    fmt::print("Quantize to int4, heap: {:.1f} MB against 1000 MB for the limit, ratio {:.2f} (goal 1)\n", megabytes,
               megabytes / 1000);
    fmt::print("Quantize to int4, with its check: {:.0f} s\n", costs.seconds.front());
}

void requirePassed(const Verdict& verdict)
{
    if (verdict.status != Verdict::Status::Passed)
        fail("{}", verdictText(verdict));
}

void compareExport(const QDir& folder)
{
    constexpr int rounds = 3;
    const std::filesystem::path source = folder.filePath("large.tflite").toStdString();
    const std::filesystem::path output = folder.filePath("output.tflite").toStdString();
    const auto startAfresh = [&] {
        remove(output);
        sync();
    };
    Costs copying;
    std::vector<double> writing;
    std::vector<double> checking;
    for (int round = 0; round < rounds; ++round) {
        startAfresh();
        copying.measure("sh", {"-c", R"(cp --reflink=never "$0" "$1" && sync)", source.c_str(), output.c_str()});
        startAfresh();
        // The steps of the window: a match is applied and checked, and its export first checks the whole model.
        const Model model = loadModel(source);
        const Rewrite rewrite = applyMatch(model, findMatches(model, {&ruleNamed("clamp-to-relu")}).matches.at(0), {});
        const Checker checker(test::runtime());
        requirePassed(checker.checkStep(rewrite.passes));
        const double check = secondsOf([&] { requirePassed(checker.checkHistory(model, rewrite.passes)); });
        writing.push_back(secondsOf([&] { saveModel(rewrite.result, output); }));
        checking.push_back(check + writing.back());
    }
    requirePassed(Checker(test::runtime()).compareModels(loadModel(source), loadModel(output)));
    const double copy = median(copying.seconds);
    fmt::print("Export: {:.2f} s against {:.2f} s for cp and sync, ratio {:.2f} (goal 2)\n", median(writing), copy,
               median(writing) / copy);
    fmt::print("Export with the check of the whole model: {:.2f} s, ratio {:.2f}\n", median(checking),
               median(checking) / copy);
}

} // namespace

int main(int count, char** words)
{
    try {
        const std::filesystem::path parent = count > 1 ? words[1] : programFolder().parent_path();
        const QTemporaryDir folder((parent / "large-model-XXXXXX").c_str());
        if (!folder.isValid())
            fail("Cannot make a folder in {}.", parent.string());
        qputenv("QT_QPA_PLATFORM", "offscreen");
        qputenv("XDG_CONFIG_HOME", QFile::encodeName(folder.path()));
        saveModel(denseLayers(8), folder.filePath("tiny.tflite").toStdString());
        const SavedModel large = saveModel(denseLayers(2048), folder.filePath("large.tflite").toStdString());
        fmt::print("A model of {} ops and {}\n", 3 * layers, byteText(large.fileBytes));
        compareOpening(folder.path());
        measureQuantizing(folder.path());
        compareExport(folder.path());
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
    return 0;
}
