#include "core/runtime/dataset.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/io/file.h"
#include "core/io/model_file.h"
#include "core/runtime/array_file.h"
#include "core/runtime/random_inputs.h"

#include <fmt/format.h>

#include <cmath>

namespace graft {
namespace {

constexpr std::size_t largestBatch = std::size_t{16} << 20;
constexpr std::int64_t randomCount = 32;
/// A tiny file could claim any number of them.
constexpr std::int64_t mostEmptySamples = 100'000;

/// The samples of one input, one after another.
struct Stack {
    ArrayStream array;
    Shape sampleShape;
    std::int64_t count = 0;
};

/// Samples are stacked on the batch axis. An extra axis in front does too, as does one sample without its batch of 1.
Stack stackFor(ArrayStream array, const Value& input)
{
    const Shape& wanted = input.type.shape;
    const auto fits = [&](const Shape& shape) {
        return std::ranges::equal(shape, wanted,
                                  [](std::int64_t size, std::int64_t of) { return size == of || of < 0; });
    };
    const Shape shape = array.type.shape;
    const DType dtype = array.type.dtype;
    const bool takesType = dtype == input.type.dtype || (dtype == DType::Float64 && input.type.dtype == DType::Float32);
    if (takesType && !shape.empty() && shape.size() == wanted.size()) {
        Shape one = shape;
        one.front() = std::max<std::int64_t>(wanted.front(), 1);
        if (fits(one) && shape.front() % one.front() == 0)
            return {std::move(array), one, shape.front() / one.front()};
    }
    if (takesType && !shape.empty() && fits({shape.begin() + 1, shape.end()}))
        return {std::move(array), {shape.begin() + 1, shape.end()}, shape.front()};
    if (takesType && wanted.size() <= shape.size() + 1 && fits(withRank(shape, wanted.size())))
        return {std::move(array), withRank(shape, wanted.size()), 1};
    fail("it holds {}, and the input '{}' needs samples of {}", typeText(array.type), input.name, typeText(input.type));
}

bool holdsNaN(const Buffer& floats)
{
    // Blocks of a fixed size, free of branches, become vector instructions.
    using Block = std::array<float, 64>;
    int found = 0;
    std::size_t offset = 0;
    for (; offset + sizeof(Block) <= floats.size(); offset += sizeof(Block)) {
        for (const float number : floats.load<Block>(offset))
            found |= static_cast<int>(std::isnan(number));
    }
    for (; offset < floats.size(); offset += sizeof(float))
        found |= static_cast<int>(std::isnan(floats.load<float>(offset)));
    return found != 0;
}

Tensor nextSample(const Stack& stack, std::int64_t index, const Value& input)
{
    const auto size = static_cast<std::size_t>(stack.array.type.byteCount().value() / stack.count);
    Tensor sample{stack.array.type.dtype, stack.sampleShape, stack.array.next(size)};
    if (!isFloat(sample.dtype) || (sample.dtype == DType::Float32 && !holdsNaN(sample.data)))
        return sample;
    std::vector<float> numbers =
        Constant::of(std::make_shared<const Value>(Value{.type = sample.type(), .data = sample.data})).value().reals();
    if (std::ranges::any_of(numbers, [](float number) { return std::isnan(number); }))
        fail("sample {} for the input '{}' holds NaN", index, input.name);
    return sample.dtype == input.type.dtype ? sample
                                            : Tensor{DType::Float32, sample.shape, Buffer::of(std::move(numbers))};
}

std::vector<Stack> stacksIn(const ArrayFile& file, const Graph& graph, const Entry& entry)
{
    const std::vector<std::string>& names = file.names();
    std::vector<Stack> stacks;
    for (const auto& [key, id] : entry.inputs) {
        const Value& input = graph.value(id);
        auto name = std::ranges::find(names, contains(names, key) ? key : input.name);
        if (entry.inputs.size() == 1 && names.size() == 1)
            name = names.begin();
        if (entry.inputs.size() > 1 && !file.isArchive())
            fail("the model has {} inputs, so it needs a .npz file with an array named after each",
                 entry.inputs.size());
        if (name == names.end())
            fail("it has no array named '{}'", key);
        stacks.push_back(stackFor(file.open(*name), input));
        if (stacks.back().count == 0)
            fail("it holds no samples");
        if (stacks.back().count > std::max(stacks.back().array.type.byteCount().value(), mostEmptySamples))
            fail("its samples for '{}' are empty", key);
        if (stacks.back().count != stacks.front().count)
            fail("it has {} samples for '{}' and {} for '{}'", stacks.front().count, entry.inputs.front().key,
                 stacks.back().count, key);
    }
    if (stacks.empty())
        fail("the model has no inputs");
    return stacks;
}

const Value& imageInput(const Graph& graph, const Entry& entry)
{
    if (entry.inputs.size() != 1)
        fail("the model has {} inputs, so it needs a .npz file with an array named after each", entry.inputs.size());
    const Value& input = graph.value(entry.inputs.front().value);
    checkTakesImages(input);
    return input;
}

/// Runs something that reads a file, and names the file if it fails.
template <typename Read>
auto reading(const std::filesystem::path& path, Read read)
{
    try {
        return read();
    } catch (const Error& error) {
        fail("Cannot use {}: {}.", path.string(), error.what());
    }
}

} // namespace

Dataset::Dataset(const std::filesystem::path& path, ImageFormat images) : m_path(path), m_images(images)
{
    std::error_code error;
    if (!std::filesystem::is_directory(path, error)) {
        m_files = {path};
        return;
    }
    for (const auto& item : std::filesystem::directory_iterator(path, error)) {
        // Hidden files are often another system's notes on the real ones.
        const std::string extension = extensionOf(item.path());
        if ((extension == ".npy" || extension == ".npz" || isImageFile(item.path())) &&
            !item.path().filename().string().starts_with('.'))
            m_files.push_back(item.path());
    }
    if (m_files.empty())
        fail("Cannot use {}: {}.", path.string(),
             error ? error.message() : "the folder has no .npy or .npz files, and no pictures");
    std::ranges::sort(m_files);
}

Dataset Dataset::random(ImageFormat range)
{
    Dataset data;
    data.m_images = range;
    return data;
}

std::string Dataset::description() const
{
    const std::string range = fmt::format("from {} to {}", m_images.low, m_images.high);
    if (m_files.empty())
        return "RANDOM data " + range;
    std::string name = (m_path.has_filename() ? m_path : m_path.parent_path()).filename().string();
    if (std::ranges::none_of(m_files, isImageFile))
        return name;
    return fmt::format("{}, read as {} {}", name, m_images.isBgr ? "BGR" : "RGB", range);
}

void Dataset::forEachSample(const Model& model, const Entry& entry, const std::function<bool(Sample)>& visit) const
{
    const Graph& graph = model.graph(entry.graph);
    for (std::uint32_t seed = 0; m_files.empty() && seed < randomCount; ++seed) {
        Sample sample;
        for (const Signature::Port& port : entry.inputs)
            sample.push_back(uniformNoise(graph.value(port.value), m_images.low, m_images.high,
                                          seed * entry.inputs.size() + sample.size()));
        if (!visit(std::move(sample)))
            return;
    }
    for (const std::filesystem::path& path : m_files) {
        if (isImageFile(path)) {
            if (!visit(
                    {reading(path, [&] { return imageSample(readFile(path), imageInput(graph, entry), m_images); })}))
                return;
            continue;
        }
        const auto stacks = reading(path, [&] { return stacksIn(ArrayFile(path), graph, entry); });
        for (std::int64_t index = 0; index < stacks.front().count; ++index) {
            Sample sample;
            for (std::size_t slot = 0; slot < stacks.size(); ++slot)
                sample.push_back(reading(
                    path, [&] { return nextSample(stacks[slot], index, graph.value(entry.inputs[slot].value)); }));
            if (!visit(std::move(sample)))
                return;
        }
    }
}

void Dataset::forEachBatch(const Model& model, const Entry& entry, std::size_t count,
                           const std::function<bool(const std::vector<Sample>&)>& visit) const
{
    std::vector<Sample> batch;
    std::size_t bytes = 0;
    forEachSample(model, entry, [&](Sample sample) {
        for (const Tensor& tensor : sample)
            bytes += tensor.data.size();
        batch.push_back(std::move(sample));
        if (bytes < largestBatch && batch.size() < count)
            return true;
        bytes = 0;
        return visit(std::exchange(batch, {}));
    });
    if (!batch.empty())
        visit(batch);
}

std::vector<Sample> Dataset::firstSamples(const Model& model, const Entry& entry, std::size_t count) const
{
    std::vector<Sample> first;
    forEachBatch(model, entry, count, [&](const std::vector<Sample>& batch) {
        first = batch;
        return false;
    });
    return first;
}

std::int64_t Dataset::sampleCount(const Model& model, const Entry& entry) const
{
    const Graph& graph = model.graph(entry.graph);
    std::int64_t count = m_files.empty() ? randomCount : 0;
    for (const std::filesystem::path& path : m_files) {
        count += reading(path, [&]() -> std::int64_t {
            if (!isImageFile(path))
                return stacksIn(ArrayFile(path), graph, entry).front().count;
            imageInput(graph, entry);
            return 1;
        });
    }
    return count;
}

bool Dataset::fits(const Model& model, const Entry& entry) const
{
    try {
        return sampleCount(model, entry) > 0;
    } catch (const Error&) {
        return false;
    }
}

std::vector<Entry> Dataset::fittingEntries(const Model& model) const
{
    std::vector<Entry> entries = entriesOf(model);
    const Entry first = entries.front();
    std::erase_if(entries, [&](const Entry& entry) { return !fits(model, entry); });
    if (entries.empty())
        sampleCount(model, first);
    return entries;
}

void Dataset::checkFits(const Model& model) const
{
    forEachSample(model, fittingEntries(model).front(), [](const Sample&) { return true; });
}

void Dataset::checkFitsEither(const Model& edited, const Model& original) const
{
    checkFits(fits(edited, entriesOf(edited).front()) ? edited : original);
}

} // namespace graft
