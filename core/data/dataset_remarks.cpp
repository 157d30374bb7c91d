// What a dataset tells the user: where its samples come from, and what it left out or had to assume.

#include "core/data/dataset.h"
#include "core/data/pictures.h"
#include "core/graph/print.h"

#include <fmt/ranges.h>

namespace graft {
namespace {

/// One sentence for each reason, which counts its files and names the first of them.
void describe(const std::map<std::filesystem::path, std::string>& reasons, const std::filesystem::path& root,
              std::string_view verb, std::string_view code, Diagnostics& warnings)
{
    constexpr std::size_t mostNamed = 10;
    std::map<std::string_view, std::vector<std::string>> byReason;
    for (const auto& [path, reason] : reasons)
        byReason[reason].push_back((path == root ? path.filename() : path.lexically_relative(root)).string());
    for (const auto& [reason, names] : byReason)
        warn(warnings, code, "{} {} ({}{}): {}.", verb, countText(std::ssize(names), "file"),
             fmt::join(std::span(names).first(std::min(names.size(), mostNamed)), ", "),
             names.size() > mostNamed ? fmt::format(" and {} more", names.size() - mostNamed) : "", reason);
}

} // namespace

std::string Dataset::description(const Model& model) const
{
    if (isRandom())
        return "RANDOM data " + settledFormat(model).scalingText();
    std::string name = (m_path.has_filename() ? m_path : m_path.parent_path()).filename().string();
    if (!pictureEntry(model))
        return name;
    return fmt::format("{}, read as {} {}", name, m_format.isBgr ? "BGR" : "RGB", settledFormat(model).scalingText());
}

Diagnostics Dataset::warnings(const Model& model) const
{
    // A file that one signature takes is not left out.
    std::optional<Contents> common;
    for (const Entry& entry : fittingEntries(model)) {
        const Contents contents = contentsFor({model, entry, m_format});
        common = common.value_or(contents);
        std::erase_if(common->misfits, [&](const auto& misfit) { return !contents.misfits.contains(misfit.first); });
    }
    Reasons skipped = m_ignored;
    skipped.merge(common.value().misfits);
    {
        const std::scoped_lock lock(m_damage->mutex);
        skipped.insert(m_damage->files.begin(), m_damage->files.end());
    }
    Diagnostics warnings;
    describe(skipped, m_path, "Skipped", "skipped-samples", warnings);
    describe(common->remarks, m_path, "Read", "adapted-samples", warnings);
    if (const auto entry = pictureEntry(model)) {
        const SampleTarget target{model, *entry, m_format};
        const SampleFormat stated = statedFormat(model, entry->graph, entry->inputs.front().value);
        if (!formatFor(target).range)
            warn(warnings, "value-range",
                 "The model does not say what black and white are, so the check took 0 and 1. "
                 "--value-range gives the real numbers.");
        if (m_format.range && stated.range && target.input(0).type.dtype != DType::UInt8 &&
            !m_format.scalesLike(stated))
            warn(warnings, "value-range", "Pictures are read {} as asked, but the model's metadata says {}.",
                 m_format.scalingText(), stated.scalingText());
    }
    return warnings;
}

std::vector<std::string_view> Dataset::unusedFlags(const Model& model) const
{
    const auto entry = pictureEntry(model);
    const Value* input = entry ? &model.graph(entry->graph).value(entry->inputs.front().value) : nullptr;
    const bool scales = isRandom() || (input && input->type.dtype != DType::UInt8);
    std::vector<std::string_view> idle;
    for (const auto& [flag, isIdle] :
         {std::pair("--value-range", m_format.range && !scales),
          std::pair("--mean", !m_format.means.empty() && !scales),
          std::pair("--std", !m_format.deviations.empty() && !scales),
          std::pair("--bgr", m_format.isBgr && (!input || pictureChannelsOf(*input) == 1)),
          std::pair("--raw-type",
                    m_format.rawType && !contentsFor({model, fittingEntries(model).front(), m_format}).hasRawFile)}) {
        if (isIdle)
            idle.emplace_back(flag);
    }
    return idle;
}

} // namespace graft
