#include "core/inspect/attachments.h"

#include "core/graph/error.h"
#include "core/graph/limits.h"
#include "core/graph/print.h"
#include "core/io/zip.h"
#include "core/tflite/extras.h"
#include "core/tflite/metadata.h"

#include <fmt/format.h>

namespace graft {

std::vector<Attachment> attachmentsOf(const Model& model)
{
    const auto* extra = dynamic_cast<const tflite::ModelExtra*>(model.native.get());
    if (!extra)
        return {};
    std::vector<Attachment> attachments;
    attachments.reserve(extra->metadata.size());
    for (const auto& [name, data] : extra->metadata)
        attachments.push_back({name, data});
    if (extra->trailer.packedFiles().empty())
        return attachments;
    if (extra->trailer.unpackedSize() >= limits::unpackedBytes)
        fail("its packed files would unpack to over Graft's limit of {}", byteText(limits::unpackedBytes));
    const ZipArchive archive(extra->trailer.movedTo(0));
    for (const std::string& name : std::set(archive.names().begin(), archive.names().end())) {
        const ByteStream file = archive.open(name);
        attachments.push_back({name, file.next(file.size), true});
    }
    return attachments;
}

std::string previewOf(const Attachment& attachment, std::size_t limit)
{
    const Buffer& data = attachment.data;
    if (const auto decoded = attachment.name == tflite::metadataName ? tflite::decodeMetadata(data) : std::nullopt)
        return decoded->text().substr(0, limit);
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
