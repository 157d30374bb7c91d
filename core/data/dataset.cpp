#include "core/data/dataset.h"

#include "core/data/pictures.h"
#include "core/data/random_inputs.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/io/file.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largestBatch = std::size_t{16} << 20;
constexpr std::int64_t randomCount = 32;

using Opener = SampleStream (*)(const fs::path&, const SampleTarget&);

const std::map<std::string, Opener> otherOpeners{{".npy", openArrays}, {".npz", openArrays}, {".wav", openSound},
                                                 {".csv", openTable},  {".tsv", openTable},  {".bin", openRaw},
                                                 {".raw", openRaw}};

/// Null for a file of no known kind.
Opener openerFor(const fs::path& path)
{
    const std::string extension = extensionOf(path);
    if (const auto found = otherOpeners.find(extension); found != otherOpeners.end())
        return found->second;
    return contains(pictureExtensions(), extension) ? openPicture : nullptr;
}

/// Empty if the file does not fit, and then the reason is added. A file of no known kind may still hold arrays.
std::optional<SampleStream> tryToOpen(const fs::path& path, const SampleTarget& target,
                                      std::map<fs::path, std::string>& misfits)
{
    try {
        const Opener open = openerFor(path);
        return (open ? open : openArrays)(path, target);
    } catch (const NeedsChoice&) {
        throw;
    } catch (const Error& error) {
        misfits[path] = error.what();
        return std::nullopt;
    }
}

/// Empty if the file does not fit the first target.
std::vector<SampleStream> openForAll(const fs::path& path, const std::vector<SampleTarget>& targets,
                                     std::map<fs::path, std::string>& misfits)
{
    std::vector<SampleStream> streams;
    for (const SampleTarget& target : targets) {
        const auto stream = tryToOpen(path, target, misfits);
        if (!streams.empty() && (!stream || stream->count != streams.front().count))
            failFully("Cannot use {}: it fits only the first model{}.", path.string(),
                      stream ? "" : ": " + misfits.at(path));
        if (!stream)
            break;
        streams.push_back(*stream);
    }
    return streams;
}

bool isAllZero(const Tensor& tensor)
{
    const auto numbers = Constant::of(tensor);
    return numbers && (numbers->size() == 0 || numbers->uniform() == 0);
}

} // namespace

Dataset::Dataset(const fs::path& path, SampleFormat format) : m_path(path), m_format(std::move(format))
{
    m_format.validate();
    if (std::error_code error; !is_directory(path, error)) {
        m_files = {path};
        return;
    }
    std::vector<fs::path> visited;
    list(path, visited);
    if (m_files.empty() && m_ignored.contains(path))
        refuse(m_ignored);
    if (m_files.empty())
        failFully("Cannot use {}: the folder has no pictures, and no .npy, .npz, .wav, .csv or .bin files.",
                  path.string());
    std::ranges::sort(m_files);
}

void Dataset::list(const fs::path& folder, std::vector<fs::path>& visited)
{
    std::error_code error;
    // A link may lead back up.
    if (const fs::path real = canonical(folder, error); !contains(visited, real))
        visited.push_back(real);
    else
        return;
    for (fs::directory_iterator item(folder, error); !error && item != fs::directory_iterator();
         item.increment(error)) {
        const fs::path& path = item->path();
        std::error_code ignored;
        // Hidden files are often another system's notes on the real ones.
        if (path.filename().native().starts_with('.'))
            m_ignored[path] = "hidden";
        else if (item->is_directory(ignored))
            list(path, visited);
        else if (item->is_regular_file(ignored) && openerFor(path))
            m_files.push_back(path);
        else
            m_ignored[path] = "not a kind of file that holds samples";
    }
    if (error)
        m_ignored[folder] = error.message();
    visited.pop_back();
}

Dataset Dataset::random(SampleFormat format)
{
    format.validate();
    Dataset data;
    data.m_format = std::move(format);
    return data;
}

std::vector<std::string> Dataset::extensions()
{
    std::vector<std::string> all = pictureExtensions();
    for (const auto& [extension, opener] : otherOpeners)
        all.push_back(extension);
    return all;
}

Dataset::Contents Dataset::contentsFor(const SampleTarget& target) const
{
    Contents contents{isRandom() ? randomCount : 0};
    for (const fs::path& path : m_files) {
        const auto stream = tryToOpen(path, target, contents.misfits);
        if (!stream)
            continue;
        contents.count += stream->count;
        contents.hasPixels |= stream->holdsPixels;
        contents.hasRawFile |= openerFor(path) == openRaw;
        if (!stream->remark.empty())
            contents.remarks[path] = stream->remark;
    }
    return contents;
}

std::optional<Entry> Dataset::pictureEntry(const Model& model) const
{
    for (const Entry& entry : entriesOf(model)) {
        const SampleTarget target{model, entry, m_format};
        if (entry.inputs.size() == 1 && takesPictures(target.input(0)) && contentsFor(target).hasPixels)
            return entry;
    }
    return std::nullopt;
}

SampleFormat Dataset::settledFormat(const Model& model) const
{
    if (const Graph& main = model.graph(0); isRandom())
        return m_format.over(main.inputs().size() == 1 ? statedFormat(model, 0, main.inputs().front()) : SampleFormat{})
            .over({Range{0, 1}});
    const auto entry = pictureEntry(model);
    if (!entry)
        return m_format;
    const SampleTarget target{model, *entry, m_format};
    SampleFormat format = formatFor(target);
    if (!format.range)
        throw NeedsChoice(fmt::format("The model does not say what black and white are in its input '{}', and a wrong "
                                      "guess would ruin it. Give the range that it was trained on (--value-range): "
                                      "usually 0,1 or -1,1 or 0,255.",
                                      target.input(0).name));
    return format;
}

void Dataset::refuse(const Reasons& reasons) const
{
    const auto& [path, reason] = *reasons.begin();
    failFully("Cannot use {}: {}.{}", path.string(), reason,
              reasons.size() > 1 ? fmt::format(" No other file in {} is of use either.", m_path.string()) : "");
}

std::optional<Sample> Dataset::nextOf(const SampleStream& stream, std::int64_t index, const fs::path& file,
                                      Reasons& failures) const
{
    try {
        return stream.next(index);
    } catch (const DamagedSample& damage) {
        const std::scoped_lock lock(m_damage->mutex);
        failures[file] = m_damage->files[file] = damage.what();
        return std::nullopt;
    } catch (const Error& error) {
        refuse({{file, fmt::format("in sample {}, {}", index, error.what())}});
    }
}

void Dataset::forEachSample(const SampleTarget& target, const std::function<bool(Sample)>& visit) const
{
    if (isRandom()) {
        const SampleFormat format = settledFormat(target.model);
        const std::size_t inputCount = target.entry.inputs.size();
        for (std::size_t seed = 0; seed < randomCount; ++seed) {
            Sample sample;
            while (sample.size() < inputCount)
                sample.push_back(uniformNoise(target.input(sample.size()), format.numberFor(0, 0),
                                              format.numberFor(UINT8_MAX, 0), seed * inputCount + sample.size()));
            if (!visit(std::move(sample)))
                return;
        }
        return;
    }
    Reasons failures;
    for (const fs::path& path : m_files) {
        const auto stream = tryToOpen(path, target, failures);
        for (std::int64_t index = 0; stream && index < stream->count; ++index) {
            auto sample = nextOf(*stream, index, path, failures);
            if (!sample)
                break;
            if (!visit(std::move(*sample)))
                return;
        }
    }
    if (failures.size() == m_files.size())
        refuse(failures);
}

void Dataset::forEachBatch(const Model& model, const Entry& entry, std::size_t count,
                           const std::function<bool(const std::vector<Sample>&)>& visit) const
{
    std::vector<Sample> batch;
    std::size_t bytes = 0;
    forEachSample({model, entry, m_format}, [&](Sample sample) {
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

fs::path Dataset::innerPathOf(const fs::path& file) const
{
    return file == m_path ? file.filename() : file.lexically_relative(m_path);
}

std::string Dataset::sampleName(const fs::path& file, std::int64_t index, std::int64_t count) const
{
    return innerPathOf(file).string() + (count > 1 ? fmt::format("[{}]", index) : "");
}

std::vector<Dataset::File> Dataset::filesFor(const Model& model, const Entry& entry) const
{
    std::vector<File> files;
    Reasons misfits;
    for (const fs::path& path : m_files) {
        if (const auto stream = tryToOpen(path, {model, entry, m_format}, misfits))
            files.push_back({innerPathOf(path), stream->count});
    }
    return files;
}

void Dataset::forEachTogether(const std::vector<Taker>& takers,
                              const std::function<void(std::int64_t, std::string, std::vector<Sample>)>& visit) const
{
    std::vector<SampleTarget> targets;
    targets.reserve(takers.size());
    for (const auto& [model, entry] : takers)
        targets.push_back({model, entry, m_format});
    Reasons failures;
    for (std::int64_t first = 0; const fs::path& path : m_files) {
        const std::vector<SampleStream> streams = openForAll(path, targets, failures);
        const std::int64_t count = streams.empty() ? 0 : streams.front().count;
        for (std::int64_t index = 0; index < count; ++index) {
            std::vector<Sample> samples;
            for (const SampleStream& stream : streams) {
                if (auto sample = nextOf(stream, index, path, failures))
                    samples.push_back(std::move(*sample));
            }
            if (samples.size() < streams.size())
                break;
            visit(first + index, sampleName(path, index, count), std::move(samples));
        }
        first += count;
    }
    if (failures.size() == m_files.size())
        refuse(failures);
}

Dataset::NamedSample Dataset::sampleAt(const Model& model, const Entry& entry, std::int64_t index) const
{
    const SampleTarget target{model, entry, m_format};
    NamedSample found{{}, "random inputs"};
    if (isRandom()) {
        forEachSample(target, [&](Sample sample) {
            found.inputs = std::move(sample);
            return index-- > 0;
        });
        return found;
    }
    Reasons misfits;
    for (const fs::path& path : m_files) {
        const auto stream = tryToOpen(path, target, misfits);
        if (!stream || index >= stream->count) {
            index -= stream ? stream->count : 0;
            continue;
        }
        for (std::int64_t earlier = 0; earlier <= index; ++earlier)
            found.inputs = withFile("use", path, [&] { return stream->next(earlier); });
        found.name = sampleName(path, index, stream->count);
        return found;
    }
    refuse({{m_path, "it has fewer samples than it had"}});
}

std::int64_t Dataset::sampleCount(const Model& model, const Entry& entry) const
{
    const Contents contents = contentsFor({model, entry, m_format});
    if (contents.count == 0)
        refuse(contents.misfits);
    return contents.count;
}

bool Dataset::fits(const Model& model, const Entry& entry) const
{
    Reasons misfits;
    return isRandom() || std::ranges::any_of(m_files, [&](const fs::path& path) {
               return tryToOpen(path, {model, entry, m_format}, misfits).has_value();
           });
}

std::vector<Entry> Dataset::fittingEntries(const Model& model) const
{
    std::vector<Entry> entries = entriesOf(model);
    const Entry first = entries.front();
    std::erase_if(entries, [&](const Entry& entry) { return !fits(model, entry); });
    if (entries.empty())
        refuse(contentsFor({model, first, m_format}).misfits);
    return entries;
}

void Dataset::checkFits(const Model& model) const
{
    forEachSample({model, fittingEntries(model).front(), m_format}, [](const Sample&) { return true; });
    requireSignal(model);
}

void Dataset::requireSignal(const Model& model) const
{
    bool isZero = !isRandom();
    for (const Entry& entry : fittingEntries(model)) {
        if (isZero)
            forEachSample({model, entry, m_format},
                          [&](const Sample& sample) { return isZero = std::ranges::all_of(sample, isAllZero); });
    }
    if (isZero)
        refuse({{m_path, "every sample is zero in every input, which shows nothing of the model"}});
}

const Model& Dataset::whicheverFits(const Model& edited, const Model& original) const
{
    return std::ranges::any_of(entriesOf(edited), [&](const Entry& entry) { return fits(edited, entry); }) ? edited
                                                                                                           : original;
}

} // namespace graft
