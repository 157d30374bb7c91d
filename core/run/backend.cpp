#include "core/run/backend.h"

#include "core/io/format.h"

namespace graft {

const Backend& backendOf(const Model& model)
{
    static const std::array registry{&litert::backend(), &onnxruntime::backend()};
    return **std::ranges::find(registry, formatOf(model).backend, &Backend::name);
}

bool differInRuntime(const Model& first, const Model& second)
{
    return &backendOf(first) != &backendOf(second);
}

std::vector<Shape> shapesOf(const Sample& sample)
{
    std::vector<Shape> shapes(sample.size());
    std::ranges::transform(sample, shapes.begin(), &Tensor::shape);
    return shapes;
}

std::optional<std::vector<Shape>> commonShapes(const std::vector<Sample>& samples)
{
    const auto differ = [](const Sample& first, const Sample& second) { return shapesOf(first) != shapesOf(second); };
    return samples.empty() || std::ranges::adjacent_find(samples, differ) != samples.end()
               ? std::nullopt
               : std::optional(shapesOf(samples.front()));
}

bool hasState(const Model& model)
{
    return std::ranges::any_of(model.graphs, [](const auto& graph) {
        return std::ranges::any_of(graph->values(), [&](ValueId id) {
            return graph->type(id).dtype == DType::Resource || graph->value(id).storage == Storage::Variable;
        });
    });
}

std::set<std::string> customOps(const Model& model)
{
    std::set<std::string> names;
    for (const auto& graph : model.graphs) {
        for (const NodeId id : graph->order()) {
            if (graph->dialect().family(graph->node(id)) == Family::Custom)
                names.insert(graph->node(id).op);
        }
    }
    return names;
}

} // namespace graft
