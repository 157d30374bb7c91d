// STFT, as a convolution with sines and cosines. TFLite's own transform takes only powers of two, and no device runs
// it.

#include "core/formats/onnx/conversion/source.h"
#include "core/formats/tflite/file/reflection.h"

#include <cmath>
#include <numbers>

namespace graft::onnx {

Tensors translateSpectrum(const Source& source)
{
    constexpr std::int64_t longestFrame = 4096;
    Draft& draft = source.draft;
    const Ints step = source.constants("", 1);
    const Ints lengths = source.has(2) ? staticShapeOf(draft, source.tensor(2)) : source.constants("", 3);
    if (step.size() != 1 || lengths.size() != 1 || lengths[0] < 1 || lengths[0] > longestFrame ||
        (source.rank() != 2 && source.shape(0, 3).back() != 1))
        fail("it needs a real signal, and frames of at most {} samples", longestFrame);
    const std::int64_t length = lengths.front();
    const std::int64_t bins = source.integer("onesided", 1) != 0 ? length / 2 + 1 : length;
    std::vector<float> waves;
    for (std::int64_t row = 0; row < 2 * bins; ++row) {
        for (std::int64_t time = 0, bin = row / 2; time < length; ++time) {
            const double angle =
                2 * std::numbers::pi * static_cast<double>(bin * time % length) / static_cast<double>(length);
            waves.push_back(static_cast<float>(row % 2 == 0 ? std::cos(angle) : -std::sin(angle)));
        }
    }
    ValueId filter = draft.add(floatConstant("", {2 * bins, 1, length, 1}, std::move(waves)));
    if (source.has(2))
        filter = draft.op("MUL", {filter, draft.reshaped(source.tensor(2), {length, 1})});
    const ValueId bias =
        draft.add(floatConstant("", {2 * bins}, std::vector<float>(static_cast<std::size_t>(2 * bins))));
    const ValueId signal = withAxes(draft, source.tensor(), source.rank() == 2 ? Ints{1, 3} : Ints{1});
    const ValueId frames = draft.op("CONV_2D", {signal, filter, bias},
                                    {{"padding", tflite::enumerator("Padding", "VALID")},
                                     {"stride_h", std::int64_t{1}},
                                     {"stride_w", step.front()}});
    return {
        reshapedTo(draft, frames,
                   joinedLists(draft, {sizesOf(draft, frames, 0), sizesOf(draft, frames, 2), draft.ints({bins, 2})}))};
}

} // namespace graft::onnx
