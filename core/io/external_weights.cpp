#include "core/io/external_weights.h"

#include "core/graph/error.h"
#include "core/tflite/extras.h"

#include <fmt/ranges.h>

namespace graft {
namespace {

const tflite::ModelExtra* extraWithWeightFiles(const Model& model)
{
    const auto* extra = dynamic_cast<const tflite::ModelExtra*>(model.native.get());
    return extra && !extra->externalBufferGroups.empty() ? extra : nullptr;
}

} // namespace

Model withWeightsIn(Model model, const std::filesystem::path& folder)
{
    if (const auto* extra = extraWithWeightFiles(model)) {
        auto located = std::make_shared<tflite::ModelExtra>(*extra);
        located->weightFolder = absolute(folder / ".");
        model.native = std::move(located);
    }
    return model;
}

void requireWeightsIn(const Model& model, const std::filesystem::path& folder)
{
    const auto* extra = extraWithWeightFiles(model);
    std::error_code error;
    if (!extra || equivalent(extra->weightFolder, folder / ".", error))
        return;
    std::vector<std::string> missing;
    for (const Attributes& group : extra->externalBufferGroups) {
        const std::string name = group.text("name");
        const std::filesystem::path own = extra->weightFolder / name;
        // A file of that name may well be another model's.
        if (!name.empty() && (!is_regular_file(folder / name, error) ||
                              (exists(own, error) && file_size(own, error) != file_size(folder / name, error))))
            missing.push_back(name);
    }
    if (!missing.empty())
        fail("it would not load there without its weights. Copy '{}' into that folder first",
             fmt::join(missing, "', '"));
}

} // namespace graft
