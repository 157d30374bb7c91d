#include "core/io/metadata.h"

#include "core/graph/print.h"

#include <fmt/format.h>

#include <algorithm>

namespace graft {

std::string TensorMetadata::normalizationText() const
{
    return means.empty()
               ? ""
               : fmt::format("mean {:g}, deviation {:g}", fmt::join(means, ", "), fmt::join(deviations, ", "));
}

std::string TensorMetadata::rangeText() const
{
    if (means.size() != 1 || deviations.size() != 1)
        return {};
    return fmt::format("pictures run from {:.4g} to {:.4g}", (0 - means[0]) / deviations[0],
                       (255 - means[0]) / deviations[0]);
}

std::string previewOf(const Attachment& attachment, std::size_t limit)
{
    const Buffer& data = attachment.data;
    if (!attachment.decoded.empty())
        return attachment.decoded.substr(0, limit);
    constexpr std::size_t shortestString = 4;
    const std::string_view text = data.text().substr(0, std::min(limit, data.text().find_last_not_of('\0') + 1));
    const std::string rest = data.size() > limit ? fmt::format("\n… {} in all", byteText(std::ssize(data))) : "";
    const auto isControl = [](char c) { return c >= 0 && c < ' ' && c != '\n' && c != '\r' && c != '\t'; };
    if (std::ranges::none_of(text, isControl))
        return std::string(text) + rest;
    std::string strings = fmt::format("{} of binary data, with this text in it:\n", byteText(std::ssize(data)));
    for (auto start = text.begin(); start != text.end();) {
        const auto end = std::find_if(start, text.end(), [](char c) { return c < ' ' || c > '~'; });
        if (static_cast<std::size_t>(end - start) >= shortestString)
            strings += "\n" + std::string(start, end);
        start = end == text.end() ? end : end + 1;
    }
    return strings + rest;
}

} // namespace graft
