#include "core/edits/finishing.h"

#include "core/edits/follow_shapes.h"
#include "core/graph/validate.h"

namespace graft::edits {

const Graph& soundGraph(const Model& model, std::size_t index)
{
    if (const auto defect = findDefect(model.graph(index)))
        fail("{}", *defect);
    return model.graph(index);
}

Rewrite finished(std::string_view name, const Model& model, std::size_t index, Edit edit,
                 std::vector<Signature> signatures)
{
    const Graph& before = model.graph(index);
    edit.sweep();
    followShapes(edit, before, Constants::Stay);
    const Graph after = std::move(edit).commit();
    const auto outputsKeep = [&](auto property) {
        return std::ranges::equal(before.outputs(), after.outputs(), [&](ValueId was, ValueId is) {
            return property(before.value(was), after.value(is));
        });
    };
    const bool keepsTypes = outputsKeep([](const Value& was, const Value& is) { return was.type == is.type; });
    if (!keepsTypes && isCalled(model, index))
        fail("it would change the outputs of a subgraph that another op runs");
    Replacement replacement{model, model.withGraph(index, after), index};
    replacement.after.signatures = std::move(signatures);
    if (before.inputs() != after.inputs() || !outputsKeep(sameEncoding))
        replacement.check = Replacement::Check::OnlyRuns;
    return replacing(name, Fidelity::Lossy, std::move(replacement));
}

Rewrite finished(std::string_view name, const Model& model, std::size_t index, Edit edit)
{
    return finished(name, model, index, std::move(edit), model.signatures);
}

} // namespace graft::edits
