#include "core/rewrite/catalog.h"

#include "core/graph/error.h"
#include "core/graph/names.h"

#include <array>

namespace graft {

std::string_view nameOf(Fidelity fidelity)
{
    constexpr std::array names{"exact", "rounding", "lossy", "interface"};
    return names.at(static_cast<std::size_t>(fidelity));
}

const RuleList& allRules()
{
    // Rules that recognize a whole pattern come before those that would take it apart.
    static const std::vector<Rule> owned{
        rules::clampToRelu(),      rules::upsampleToResize(), rules::removeDeadOps(),      rules::foldShapes(),
        rules::dropBroadcast(),    rules::foldConstants(),    rules::cancelQuantization(), rules::sinkTransposes(),
        rules::recoverHardSwish(), rules::recoverDilation(),  rules::transposeToReshape(), rules::keepNumDims(),
        rules::mergeReshapes(),    rules::lowerRank(),        rules::removeNoOps(),        rules::mergeDuplicates(),
        rules::foldPad(),          rules::foldScale(),        rules::hoistActivation(),    rules::fuseActivation(),
        rules::upsampleToPack(),   rules::widenWeights(),     rules::mergeQuantization(),  rules::layoutNchw(),
        rules::layoutNhwc(),       rules::insertFakeQuant(),  rules::stripFakeQuant(),     rules::reluToClamp(),
        rules::preventOverwrite(),
    };
    static const RuleList list = [] {
        RuleList pointers;
        for (const Rule& rule : owned)
            pointers.push_back(&rule);
        return pointers;
    }();
    return list;
}

RuleList defaultRules()
{
    RuleList list = allRules();
    std::erase_if(list, [](const Rule* rule) { return !rule->isDefault; });
    return list;
}

const Rule& ruleNamed(std::string_view name)
{
    const auto* found = findNamed(allRules(), name, &Rule::name);
    if (!found)
        failFully("There is no rule named '{}'. 'graft-cli rules' lists them.", name);
    return **found;
}

} // namespace graft
