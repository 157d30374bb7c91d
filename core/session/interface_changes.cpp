#include "core/session/interface_changes.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"

#include <set>

namespace graft {
namespace {

/// What a caller must know of it. The scale of a float tensor is only a record.
std::string callerText(const Value& value)
{
    const bool isScaled = !isFloat(value.type.dtype) && !value.quantization.empty();
    return typeText(value.declaredType()) + (isScaled ? ", with " + quantizationText(value.quantization) : "");
}

/// A step may find out more about an output than the file said, and that changes nothing.
bool isOnlyMorePrecise(const TensorType& was, const TensorType& is)
{
    return !was.ranked || std::ranges::equal(was.shape, is.shape, [](std::int64_t old, std::int64_t size) {
        return old < 0 || old == size;
    });
}

void compareSide(const Graph& before, const Graph& after, bool areInputs, std::vector<std::string>& changes)
{
    const std::string_view side = areInputs ? "input" : "output";
    const std::vector<ValueId>& old = areInputs ? before.inputs() : before.outputs();
    const std::vector<ValueId>& now = areInputs ? after.inputs() : after.outputs();
    const std::set<ValueId> oldSet(old.begin(), old.end());
    const std::set<ValueId> nowSet(now.begin(), now.end());
    for (const ValueId id : old) {
        if (!nowSet.contains(id))
            changes.push_back(fmt::format("'{}' is no longer an {}.", labelOf(before, id), side));
    }
    for (const ValueId id : now) {
        const Value& is = after.value(id);
        if (!oldSet.contains(id)) {
            changes.push_back(fmt::format("'{}' is a new {}, of {}.", labelOf(after, id), side, callerText(is)));
            continue;
        }
        const Value& was = before.value(id);
        if (was.name != is.name)
            changes.push_back(fmt::format("The {} '{}' is now named '{}'.", side, was.name, is.name));
        const bool keepsShape = areInputs ? was.type.shape == is.type.shape : isOnlyMorePrecise(was.type, is.type);
        if ((!keepsShape || (!sameEncoding(was, is) && was.type.dtype != DType::Unknown)) &&
            callerText(was) != callerText(is))
            changes.push_back(fmt::format("The {} '{}' was {}, and is now {}.", side, labelOf(after, id),
                                          callerText(was), callerText(is)));
    }
    if (oldSet == nowSet && old != now)
        changes.push_back(fmt::format("The {}s are in another order.", side));
}

} // namespace

std::vector<std::string> interfaceChanges(const Model& before, const Model& after)
{
    std::set<std::size_t> entries{0};
    for (const Signature& signature : after.signatures)
        entries.insert(signature.graph);
    std::vector<std::string> changes;
    for (const std::size_t index : entries) {
        for (const bool areInputs : {true, false})
            compareSide(before.graph(index), after.graph(index), areInputs, changes);
    }
    return changes;
}

} // namespace graft
