// Compares the segmented layout with one Graphviz call on the whole graph, and a layout after one rewrite with the
// first, and how the outline grows with the ops. Usage: graft-layout-benchmark [MODEL...]

#include "core/io/model_file.h"
#include "core/outline/outline.h"
#include "core/rewrite/catalog.h"
#include "core/rewrite/driver.h"
#include "core/worker/wire.h"
#include "tests/benchmarks/timing.h"
#include "tests/support/generated_graphs.h"
#include "views/scene/scene_source.h"

#include <QGuiApplication>

namespace {

using namespace graft;
using namespace graft::layout;
using test::median;
using test::secondsOf;

constexpr std::chrono::seconds dotCap{20};
constexpr std::size_t repeats = 5;

Diagram diagramOf(const Model& model)
{
    Rulers rulers;
    return graft::diagramOf(unplacedScene(model.graphs.front(), {}, rulers));
}

double drawingSeconds(const Diagram& diagram, Solver& solver)
{
    return secondsOf([&] { draw(diagram, LongEdges::Automatic, solver); });
}

void compareWithWholeGraph(const std::string& name, const Model& model)
{
    const Diagram diagram = diagramOf(model);
    std::vector<double> times(repeats);
    for (double& time : times) {
        Solver solver;
        time = drawingSeconds(diagram, solver);
    }

    // With every rank at zero, Graphviz ranks the graph itself.
    Segment whole;
    for (const Size& size : diagram.boxes)
        whole.boxes.push_back({size});
    for (const Edge& edge : diagram.edges)
        whole.links.push_back({static_cast<std::uint32_t>(edge.from), static_cast<std::uint32_t>(edge.to)});
    std::string ending = "finished";
    const double dot = secondsOf([&] {
        try {
            WorkerProcess().call(MessageKind::Layout, wire::encode(DotRequest{whole}), dotCap, {});
        } catch (const Error& error) {
            ending = error.what();
        }
    });
    fmt::print("{} ({} ops): segments {:.3f} s, whole graph {:.1f} s ({}), ratio {:.0f}\n", name, sizeOf(model).ops,
               median(times), dot, ending, dot / median(times));
}

void compareWithFirstLayout(const Model& model)
{
    const Diagram diagram = diagramOf(model);
    const auto matches = findMatches(model, {&ruleNamed("clamp-to-relu")}).matches;
    std::vector<double> first;
    std::vector<double> again;
    for (std::size_t run = 0; run < repeats; ++run) {
        const Diagram rewritten = diagramOf(applyMatch(model, matches.at(run * matches.size() / repeats)).result);
        Solver solver;
        first.push_back(drawingSeconds(diagram, solver));
        again.push_back(drawingSeconds(rewritten, solver));
    }
    fmt::print("irregular transformer ({} ops): first layout {:.3f} s, after one rewrite {:.4f} s, ratio {:.0f}\n",
               sizeOf(model).ops, median(first), median(again), median(first) / median(again));
}

void compareOutlines(const std::string& name, Graph (*make)(int))
{
    const std::array graphs{std::make_shared<const Graph>(make(10'000)), std::make_shared<const Graph>(make(100'000)),
                            std::make_shared<const Graph>(make(1'000'000))};
    const auto spare = std::make_shared<const Graph>(make(10'000));
    // They take turns, so that they share any drift of the machine.
    std::array<std::vector<double>, 3> times;
    for (std::size_t run = 0; run < repeats; ++run) {
        for (std::size_t size = 0; size < graphs.size(); ++size) {
            // The allocator would charge this run for tidying up after the last.
            outlineOf(spare);
            std::optional<Outline> made;
            times.at(size).push_back(secondsOf([&] { made = outlineOf(graphs.at(size)); }));
        }
    }
    const auto [small, medium, large] = std::tuple(median(times[0]), median(times[1]), median(times[2]));
    fmt::print("outline of {}: 10,000 ops {:.4f} s, 100,000 {:.3f} s, 1,000,000 {:.2f} s, ratios {:.1f} and {:.1f}\n",
               name, small, medium, large, medium / small, large / medium);
}

} // namespace

int main(int count, char** words)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QGuiApplication application(count, words);
    try {
        for (const std::filesystem::path path : std::span(words + 1, words + count))
            compareWithWholeGraph(path.stem(), loadModel(path));
        compareWithWholeGraph("transformer", Model::of(test::transformer(1000)));
        compareWithFirstLayout(Model::of(test::transformer(10'000, 1)));
        compareOutlines("a transformer", [](int ops) { return test::transformer(ops); });
        compareOutlines("an irregular transformer", [](int ops) { return test::transformer(ops, 1); });
        compareOutlines("a row of layers", test::deepLayers);
        compareOutlines("layers side by side", test::wideLayers);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
    return 0;
}
