#include "core/formats/tflite/micro/c_source.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/micro/memory.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/print.h"
#include "core/io/file.h"

#include <charconv>
#include <map>
#include <set>

namespace graft::micro {
namespace {

constexpr std::string_view banner = "// Written by Graft, which replaces this file at the next export.\n";
/// Its source has six times the size, and compilers need many times that again.
constexpr std::int64_t largestArray = std::int64_t{256} << 20;

bool isWordCharacter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// What follows "Add" in the resolver's method for an op; empty for a custom op that it has none for.
std::string resolverName(const Node& node)
{
    static const std::map<std::string_view, std::string_view> irregular{
        {"BATCH_MATMUL", "BatchMatMul"},
        {"CUMSUM", "CumSum"},
        {"PADV2", "PadV2"},
        {"UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM"},
        {"TFLite_Detection_PostProcess", "DetectionPostprocess"},
        {"CIRCULAR_BUFFER", "CircularBuffer"},
        {"TFLM_DECODE", "Decode"},
        {"ethos-u", "EthosU"}};
    if (irregular.contains(node.op))
        return std::string(irregular.at(node.op));
    if (!tflite::extraOf(node).code.custom.empty())
        return node.op.starts_with("Signal") && std::ranges::all_of(node.op, isWordCharacter) ? node.op.substr(6) : "";
    std::string name;
    for (char previous = '_'; const char c : node.op) {
        if (c != '_')
            name += previous == '_' || (previous >= '0' && previous <= '9') ? std::string(1, c) : lowerCase({&c, 1});
        previous = c;
    }
    return name;
}

std::string headerOf(const Model& model, const std::string& symbol)
{
    std::set<std::string> builtin;
    std::set<std::string> custom;
    for (const auto& graph : model.graphs) {
        for (const NodeId id : graph->order()) {
            std::string name = resolverName(graph->node(id));
            if (!name.empty()) {
                builtin.insert(std::move(name));
                continue;
            }
            name = graph->node(id).op;
            std::ranges::replace_if(name, std::not_fn(isWordCharacter), '_');
            custom.insert(std::move(name));
        }
    }
    std::string lines;
    for (const std::string& name : builtin)
        lines += fmt::format("    ok = ok && resolver.Add{}() == 0;\n", name);
    for (const std::string& name : custom)
        lines += fmt::format("    // The application must add its own kernel for {}.\n", name);
    return fmt::format("{0}#pragma once\n\n"
                       "extern const unsigned char {1}[];\nextern const unsigned int {1}_len;\n\n"
                       "// Enough for the reference kernels. Optimized ones may need more scratch space.\n"
                       "constexpr unsigned int {1}_arena_size = {2};\nconstexpr unsigned int {1}_op_count = {3};\n\n"
                       "// Takes a tflite::MicroMutableOpResolver<{1}_op_count>, and returns whether all went well.\n"
                       "template <typename Resolver>\nbool {1}_add_ops(Resolver& resolver)\n{{\n    bool ok = "
                       "true;\n{4}    return ok;\n}}\n",
                       banner, symbol, memoryOf(model).arenaBytes, builtin.size() + custom.size(), lines);
}

/// Moves past spaces and comments.
void skipBlanks(std::string_view& text)
{
    for (;;) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\\"), text.size()));
        if (!text.starts_with("//") && !text.starts_with("/*"))
            return;
        const std::string_view closing = text[1] == '/' ? "\n" : "*/";
        const std::size_t end = text.find(closing, 2);
        text.remove_prefix(end == std::string_view::npos ? text.size() : end + closing.size());
    }
}

/// Reads bytes that are separated by commas, as far as there are any.
std::vector<char> takeBytes(std::string_view& text)
{
    std::vector<char> bytes;
    for (skipBlanks(text); !text.empty(); skipBlanks(text)) {
        const bool isHex = text.starts_with("0x") || text.starts_with("0X");
        int number = 0;
        const auto [end, error] = std::from_chars(text.data() + (isHex ? 2 : 0), text.data() + text.size(), number,
                                                  isHex ? 16 : (text[0] == '0' ? 8 : 10));
        if (error != std::errc() || number < INT8_MIN || number > UINT8_MAX)
            break;
        bytes.push_back(static_cast<char>(number));
        text.remove_prefix(static_cast<std::size_t>(end - text.data()));
        text.remove_prefix(std::min(text.find_first_not_of("uU"), text.size()));
        skipBlanks(text);
        if (!text.starts_with(','))
            break;
        text.remove_prefix(1);
    }
    return bytes;
}

} // namespace

Written asCSource(const Model& model, Written binary, const std::filesystem::path& path)
{
    const std::filesystem::path header = std::filesystem::path(path).replace_extension(".h");
    if (header.filename().string().find_first_of("\"\\\r\n") != std::string::npos)
        fail("an #include cannot name its header. Leave quotes, backslashes and line breaks out of the name");
    if (std::error_code ignored;
        exists(header, ignored) && !readFile(header).text().starts_with(banner.substr(0, banner.size() - 1)))
        fail("its header would replace {}, which Graft did not write. Move that away, or choose another name",
             header.string());
    std::int64_t size = 0;
    for (const Buffer& piece : binary.pieces)
        size += std::ssize(piece);
    if (size > largestArray)
        fail("the model has {}, and Graft's limit for an array is {}", byteText(size), byteText(largestArray));

    std::string symbol = "g_" + path.stem().string();
    std::ranges::replace_if(symbol, std::not_fn(isWordCharacter), '_');
    fmt::memory_buffer source;
    const auto out = std::back_inserter(source);
    fmt::format_to(out, "{}#include \"{}\"\n\nalignas(16) const unsigned char {}[] = {{", banner,
                   header.filename().string(), symbol);
    for (std::size_t count = 0; const Buffer& piece : binary.pieces) {
        for (const std::uint8_t byte : piece.bytes())
            fmt::format_to(out, "{}0x{:02x},", count++ % 16 == 0 ? "\n    " : " ", byte);
    }
    fmt::format_to(out, "\n}};\nconst unsigned int {}_len = {};\n", symbol, size);
    return {{Buffer::ofText({source.data(), source.size()})},
            std::move(binary.warnings),
            {{header, {Buffer::ofText(headerOf(model, symbol))}}}};
}

std::optional<Buffer> modelInCSource(std::string_view text)
{
    std::optional<Buffer> found;
    for (skipBlanks(text); !text.empty(); skipBlanks(text)) {
        const bool opens = text.front() == '{';
        text.remove_prefix(opens ? 1 : std::min(text.find_first_of("{/", 1), text.size()));
        std::vector<char> bytes = opens ? takeBytes(text) : std::vector<char>();
        if (bytes.size() < 8 || std::string_view(bytes.data() + 4, 4) != "TFL3")
            continue;
        if (!text.starts_with('}'))
            fail("its array is cut off, or holds something other than a byte, after {}",
                 countText(std::ssize(bytes), "byte"));
        if (found)
            fail("it holds several models. Put each array into a file of its own");
        found = Buffer::of(std::move(bytes));
    }
    return found;
}

} // namespace graft::micro
