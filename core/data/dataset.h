#pragma once

#include "core/data/sample_stream.h"

#include <map>
#include <mutex>

namespace graft {

/// The user's own inputs: a file of arrays, a picture, sound, a table, raw numbers, or a folder of those at any depth.
/// Every `Error` from here names the file and what was expected.
class Dataset {
public:
    /// Reads nothing yet but the list of files.
    explicit Dataset(const std::filesystem::path& path, SampleFormat format = {});
    /// Seeded noise in the value range of the format, which fits any model with numeric inputs.
    static Dataset random(SampleFormat format = {});
    /// Of the files that a folder is searched for, in lower case and each with its dot.
    static std::vector<std::string> extensions();

    bool isRandom() const { return m_path.empty(); }
    /// Where the samples come from and how they are read, for a report.
    std::string description(const Model& model) const;
    /// The format, with the range that the model states if it had none. Throws `NeedsChoice` if pictures still have
    /// none, so whoever measures ranges calls it first.
    SampleFormat settledFormat(const Model& model) const;

    /// Calls `visit` with up to `count` samples at a time, or fewer if they are large, until it returns false.
    /// Only those are in memory.
    void forEachBatch(const Model& model, const Entry& entry, std::size_t count,
                      const std::function<bool(const std::vector<Sample>&)>& visit) const;
    std::vector<Sample> firstSamples(const Model& model, const Entry& entry, std::size_t count) const;
    struct NamedSample {
        Sample inputs;
        /// Its file, and its number if that has several.
        std::string name;
    };

    struct Taker {
        const Model& model;
        Entry entry;
    };

    struct File {
        /// Within the folder.
        std::filesystem::path path;
        std::int64_t samples = 0;
    };

    /// Those that fit, in the order of their samples.
    std::vector<File> filesFor(const Model& model, const Entry& entry) const;
    /// Calls `visit` with the index and the name of each sample of the files, and with its form for each of the takers.
    /// Throws if a file fits the first of them but not another.
    void forEachTogether(const std::vector<Taker>& takers,
                         const std::function<void(std::int64_t, std::string, std::vector<Sample>)>& visit) const;
    /// Of the files before it, only the headers are read.
    NamedSample sampleAt(const Model& model, const Entry& entry, std::int64_t index) const;
    /// Pictures that turn out to be damaged are among them.
    std::int64_t sampleCount(const Model& model, const Entry& entry) const;

    /// Whether the types and shapes of any file suit this entry.
    bool fits(const Model& model, const Entry& entry) const;
    /// Throws if there is none.
    std::vector<Entry> fittingEntries(const Model& model) const;
    /// Throws unless it suits some entry of the model, every sample can be read, and not all are zero.
    void checkFits(const Model& model) const;
    /// Throws if it is zero in every input, which would show nothing. It stops at the first other number.
    void requireSignal(const Model& model) const;
    /// The edited model if the data is for the inputs that an edit has made, and otherwise the original.
    const Model& whicheverFits(const Model& edited, const Model& original) const;

    /// Sentences on what was left out, among the files read so far, and on a scaling that is in doubt.
    Diagnostics warnings(const Model& model) const;
    /// The flags, among those that set the format, that change nothing for these files and this model.
    std::vector<std::string_view> unusedFlags(const Model& model) const;

private:
    /// Files with the reason that each is not used.
    using Reasons = std::map<std::filesystem::path, std::string>;

    /// What the files hold for one entry.
    struct Contents {
        std::int64_t count = 0;
        bool hasPixels = false;
        bool hasRawFile = false;
        Reasons misfits;
        Reasons remarks;
    };

    struct DamageLog {
        std::mutex mutex;
        Reasons files;
    };

    Dataset() = default;
    void list(const std::filesystem::path& folder, std::vector<std::filesystem::path>& visited);
    Contents contentsFor(const SampleTarget& target) const;
    /// The first entry that takes the data as pixels.
    std::optional<Entry> pictureEntry(const Model& model) const;
    /// Empty if the file is damaged, which is then among the `failures`.
    std::optional<Sample> nextOf(const SampleStream& stream, std::int64_t index, const std::filesystem::path& file,
                                 Reasons& failures) const;
    /// Until `visit` returns false.
    void forEachSample(const SampleTarget& target, const std::function<bool(Sample)>& visit) const;
    std::filesystem::path innerPathOf(const std::filesystem::path& file) const;
    std::string sampleName(const std::filesystem::path& file, std::int64_t index, std::int64_t count) const;
    [[noreturn]] void refuse(const Reasons& reasons) const;

    /// Empty for random data.
    std::filesystem::path m_path;
    std::vector<std::filesystem::path> m_files;
    Reasons m_ignored;
    SampleFormat m_format;
    /// Damage shows only on reading, in whichever copy reads.
    std::shared_ptr<DamageLog> m_damage = std::make_shared<DamageLog>();
};

} // namespace graft
