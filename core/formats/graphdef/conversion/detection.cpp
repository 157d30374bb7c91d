// The Object Detection API ends a frozen SSD with an op that only LiteRT has a kernel for.

#include "core/formats/graphdef/conversion/source.h"
#include "core/graph/lists.h"

#include <flatbuffers/flexbuffers.h>

namespace graft::graphdef {

Tensors translateDetection(const Source& source)
{
    const Attributes& attributes = source.node.attributes;
    for (const std::string_view name :
         wordsOf("max_detections max_classes_per_detection num_classes nms_score_threshold "
                 "nms_iou_threshold y_scale x_scale h_scale w_scale")) {
        if (!attributes.find(name))
            fail("it lacks the attribute {}", name);
    }
    const std::int64_t most = attributes.integer("max_detections");
    const std::int64_t classes = attributes.integer("max_classes_per_detection");
    if (std::min(most, classes) < 1 || std::max(most, classes) > INT16_MAX)
        fail("its number of detections is out of range");

    flexbuffers::Builder options;
    options.Map([&] {
        for (const auto& [name, value] : attributes.entries()) {
            if (name.starts_with('_'))
                continue;
            if (const auto* flag = std::get_if<bool>(&value))
                options.Bool(name.c_str(), *flag);
            else if (const auto* count = std::get_if<std::int64_t>(&value))
                options.Int(name.c_str(), *count);
            else if (const auto* number = std::get_if<double>(&value))
                options.Float(name.c_str(), static_cast<float>(*number));
        }
    });
    options.Finish();
    const std::int64_t rows = most * classes;
    return source.draft.customOp(source.node.op, {source.input(0), source.input(1), source.input(2)},
                                 Buffer::of(options.GetBuffer()), {{1, rows, 4}, {1, rows}, {1, rows}, {1}});
}

} // namespace graft::graphdef
