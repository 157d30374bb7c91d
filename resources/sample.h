#pragma once

#include "core/graph/model.h"

#include <string_view>
#include <vector>

namespace graft {

/// A small segmentation network with random weights, exported as clumsily as real ones are. Most rules match in it.
Model sampleModel();

/// A small model with random weights and one thing to show.
struct SampleModel {
    /// Empty for `sampleModel()`, which recipes know by having no file.
    std::string_view fileName;
    std::string_view title;
    std::string_view story;
    Model (*make)();
    /// The name of the target that the story is about, if any.
    std::string_view target;
};

const std::vector<SampleModel>& sampleModels();

} // namespace graft
