#pragma once

#include "core/graph/model.h"
#include "core/inspect/constant_view.h"

namespace graft {

struct ClassScore {
    std::size_t index = 0;
    double score = 0;
    /// Empty unless the model has a packed list of as many labels as there are classes.
    std::string label;
};

/// The lines of the first packed file that has so many; or else as many empty ones.
std::vector<std::string> packedLabels(const Model& model, std::size_t count);

/// The best five, if the numbers are one row of scores. NaN ranks last.
std::vector<ClassScore> bestClasses(const ConstantView& scores, const Model& model);

/// "tabby 0.81, tiger cat 0.12".
std::string classesText(const std::vector<ClassScore>& classes);

} // namespace graft
