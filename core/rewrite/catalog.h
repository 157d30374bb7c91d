#pragma once

#include "core/rewrite/rule.h"

namespace graft {

/// In the order in which they run best.
const RuleList& allRules();
RuleList defaultRules();
/// Throws `Error` for a name that no rule has.
const Rule& ruleNamed(std::string_view name);

namespace rules {

Rule cancelQuantization();
Rule clampToRelu();
Rule dropBroadcast();
Rule foldConstants();
Rule foldPad();
Rule foldScale();
Rule foldShapes();
Rule fuseActivation();
Rule hoistActivation();
Rule insertFakeQuant();
Rule keepNumDims();
Rule layoutNchw();
Rule layoutNhwc();
Rule lowerRank();
Rule mergeDuplicates();
Rule mergeQuantization();
Rule mergeReshapes();
Rule preventOverwrite();
Rule recoverDilation();
Rule recoverHardSwish();
Rule reluToClamp();
Rule removeDeadOps();
Rule removeNoOps();
Rule sinkTransposes();
Rule stripFakeQuant();
Rule transposeToReshape();
Rule upsampleToPack();
Rule upsampleToResize();
Rule widenWeights();

} // namespace rules
} // namespace graft
