#include "core/data/pictures.h"
#include "core/graph/constant.h"
#include "core/graph/permutation.h"
#include "core/io/byte_stream.h"

namespace graft {

SampleStream openRaw(const std::filesystem::path& path, const SampleTarget& target)
{
    const Value& input = target.soleInput();
    const TensorType stored{target.format.rawType.value_or(input.type.dtype), fixedShapeOf(input)};
    const auto sampleSize = static_cast<std::size_t>(stored.byteCount().value());
    const ByteStream file = streamOfFile(path);
    if (file.size == 0 || file.size % sampleSize != 0)
        fail("it has {} bytes, and a sample of {} has {}{}", file.size, typeText(stored), sampleSize,
             target.format.rawType ? "" : ". If it holds another type, name that (--raw-type)");
    if (!target.format.rawType && stored.dtype == DType::Int8 && takesPictures(input))
        throw NeedsChoice(fmt::format("Cannot use {}: pictures for an int8 input are stored as int8 or, as in MLPerf "
                                      "Tiny, as uint8, and a raw file does not say which. Name its type (--raw-type).",
                                      path.string()));
    const bool holdsPixels = stored.dtype == DType::UInt8 && input.type.dtype != DType::UInt8 && takesPictures(input);
    const auto read = [=, &input, &target](std::int64_t) -> Sample {
        Tensor numbers{stored.dtype, stored.shape, file.next(sampleSize)};
        if (numbers.data.size() < sampleSize)
            fail("it is cut off");
        if (!holdsPixels)
            return {sampleOf(numbers, input)};
        // The file has the input's own order of axes.
        const Shape shape = pictureShapeOf(input, stored.shape);
        if (shape != withRank(stored.shape, shape.size()))
            numbers.data = permuted(numbers.data, stored.shape, 1, toChannelsLast);
        return {pixelSample(Constant::of(numbers).value().reals(), shape, target)};
    };
    return {static_cast<std::int64_t>(file.size / sampleSize), read, holdsPixels};
}

} // namespace graft
