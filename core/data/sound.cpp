#include "core/data/sample_stream.h"
#include "core/graph/lists.h"
#include "core/io/format.h"

#include <cmath>
#include <numeric>
#include <sndfile.h>

namespace graft {
namespace {

/// One sample of a model that takes sound, as one axis of time and perhaps one of channels after it.
struct SoundWindow {
    Shape shape;
    std::int64_t frames = 1;
    std::int64_t channels = 1;
};

SoundWindow windowOf(const Value& input, std::int64_t fileFrames)
{
    // An input of any length takes the file in pieces of at most this.
    constexpr std::int64_t longest = 1 << 20;
    constexpr std::int64_t mostChannels = 2;
    SoundWindow window{input.type.shape};
    Shape large;
    const auto time = std::ranges::find(window.shape.rbegin(), window.shape.rend(), dynamicSize);
    if (time != window.shape.rend() && staticCount(window.shape) <= mostChannels)
        *time = std::min(fileFrames, longest);
    window.shape = fixedShapeOf({.name = input.name, .type = {input.type.dtype, window.shape, input.type.ranked}});
    std::ranges::copy_if(window.shape, std::back_inserter(large), [](std::int64_t size) { return size > 1; });
    const DType dtype = input.type.dtype;
    if (large.empty() || large.size() > 2 || (large.size() == 2 && large.back() > mostChannels) ||
        (!isFloat(dtype) && dtype != DType::Int16 && input.quantization.empty()))
        fail("it is sound, and the input '{}' is {}, not a waveform. Give the features that the model takes as .npy",
             input.name, typeText(input.type));
    window.frames = large.front();
    window.channels = large.size() == 2 ? large.back() : 1;
    return window;
}

/// From -1 to 1, with silence after the end of the file.
std::vector<float> nextWindow(SNDFILE* file, std::int64_t fileChannels, const SoundWindow& window)
{
    std::vector<float> frame(static_cast<std::size_t>(fileChannels));
    std::vector<float> numbers;
    for (std::int64_t time = 0; time < window.frames && sf_readf_float(file, frame.data(), 1) == 1; ++time) {
        if (fileChannels == window.channels)
            append(numbers, frame);
        else
            numbers.insert(numbers.end(), static_cast<std::size_t>(window.channels),
                           std::accumulate(frame.begin(), frame.end(), 0.0F) / static_cast<float>(fileChannels));
    }
    numbers.resize(static_cast<std::size_t>(window.frames * window.channels));
    return numbers;
}

} // namespace

SampleStream openSound(const std::filesystem::path& path, const SampleTarget& target)
{
    const Value& input = target.soleInput();
    SF_INFO info{};
    SNDFILE* opened = sf_open(path.c_str(), SFM_READ, &info);
    if (!opened) {
        const std::string_view reason = sf_strerror(nullptr);
        fail("the sound cannot be read: {}", reason.substr(0, reason.find_last_not_of('.') + 1));
    }
    const std::shared_ptr<SNDFILE> file(opened, sf_close);
    if (info.frames <= 0)
        fail("it holds no sound");
    const std::uint32_t rate = formatOf(target.model)
                                   .inputMetadata(target.model, target.entry.graph, target.entry.inputs.front().value)
                                   .sampleRate;
    if (rate != 0 && std::cmp_not_equal(rate, info.samplerate))
        fail("it has {} samples a second, and the model's metadata asks for {}", info.samplerate, rate);
    const SoundWindow window = windowOf(input, info.frames);
    const bool takesPcm = input.type.dtype == DType::Int16 && input.quantization.empty();
    return {(info.frames - 1) / window.frames + 1, [=, &input](std::int64_t) -> Sample {
                std::vector<float> numbers = nextWindow(file.get(), info.channels, window);
                for (float& number : takesPcm ? std::span(numbers) : std::span<float>())
                    number = std::clamp<float>(std::round(number * 32768), INT16_MIN, INT16_MAX);
                return {sampleOf({DType::Float32, window.shape, Buffer::of(std::move(numbers))}, input)};
            }};
}

} // namespace graft
