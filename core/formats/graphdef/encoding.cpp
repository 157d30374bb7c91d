#include "core/formats/graphdef/encoding.h"

#include "core/formats/graphdef/census.h"
#include "core/graph/error.h"
#include "core/graph/limits.h"
#include "core/graph/lists.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>
#include <graph.pb.h>

#include <map>

namespace graft::graphdef {
namespace {

namespace protobuf = google::protobuf;

class FirstError : public protobuf::io::ErrorCollector {
public:
    void AddError(int line, protobuf::io::ColumnNumber column, const std::string& message) override
    {
        if (text.empty())
            text = fmt::format("line {}, column {}: {}", line + 1, column + 1,
                               message.substr(0, message.find_last_not_of('.') + 1));
    }

    std::string text;
};

/// The name of the first field of a text, after blank lines and comments.
std::string_view firstField(std::string_view text)
{
    const auto skipTo = [&](std::size_t position) { text.remove_prefix(std::min(position, text.size())); };
    for (skipTo(text.find_first_not_of(" \t\r\n")); text.starts_with('#'); skipTo(text.find_first_not_of(" \t\r\n")))
        skipTo(text.find('\n'));
    const std::string_view name = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
    skipTo(text.find_first_not_of(" \t\r\n", name.size()));
    return text.empty() || contains(std::string_view("{:<"), text.front()) ? name : "";
}

bool hasOps(const proto::GraphDef& graph)
{
    return graph.node_size() > 0 &&
           std::ranges::none_of(graph.node(), [](const proto::NodeDef& node) { return node.op().empty(); });
}

[[noreturn]] void refuseUnfrozen(std::string_view what)
{
    fail("this is {}, not a frozen graph. {}", what, howToFreeze);
}

void refuseOtherText(std::string_view field)
{
    if (field == "saved_model_schema_version" || field == "meta_graphs")
        refuseUnfrozen("a SavedModel");
    if (field == "meta_info_def" || field == "graph_def" || field == "model_checkpoint_path")
        refuseUnfrozen("a part of a checkpoint");
    if (field == "ir_version")
        fail("this is an ONNX model as text. Save it in its binary form, with onnx.save");
}

/// Tells other messages apart by the numbers and kinds of their outermost fields.
void refuseOtherBinary(std::string_view bytes)
{

    protobuf::UnknownFieldSet fields;
    if (!fields.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        return;
    std::map<int, const protobuf::UnknownField*> byNumber;
    for (int index = 0; index < fields.field_count(); ++index)
        byNumber.emplace(fields.field(index).number(), &fields.field(index));
    const auto holdsMessage = [&](int number) {
        return byNumber.contains(number) && byNumber[number]->type() == protobuf::UnknownField::TYPE_LENGTH_DELIMITED;
    };
    const bool startsWithNumber = byNumber.contains(1) && !holdsMessage(1);

    if (startsWithNumber && holdsMessage(2))
        refuseUnfrozen("a SavedModel");
    if (proto::GraphDef inner;
        holdsMessage(2) && inner.ParseFromString(byNumber[2]->length_delimited()) && hasOps(inner))
        refuseUnfrozen("the graph of a checkpoint");
}

/// Whether the bytes begin as a node does: its tag, its length, and the tag of its name.
bool startsWithNode(std::string_view bytes)
{
    std::size_t last = 1;
    while (last < std::min<std::size_t>(bytes.size(), 5) && (bytes[last] & 0x80) != 0)
        ++last;
    return bytes.size() > last + 1 && bytes[0] == '\n' && bytes[last + 1] == '\n' && bytes[last] != '\n';
}

} // namespace

std::shared_ptr<const proto::GraphDef> decode(const Buffer& file)
{
    const protobuf::LogSilencer silence;
    if (file.size() > INT32_MAX)
        return nullptr;
    auto graph = std::make_shared<proto::GraphDef>();
    const std::string_view field = firstField(file.text());
    checkBinaryLimits(file.text());
    if (graph->ParseFromArray(file.data(), static_cast<int>(file.size())) && hasOps(*graph))
        return graph;
    if (!contains(wordsOf("node versions version library debug_info"), field)) {
        refuseOtherText(field);
        refuseOtherBinary(file.text());
        if (startsWithNode(file.text()))
            fail("it begins like a frozen graph, but it is cut off or damaged");
        return nullptr;
    }
    FirstError error;
    protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&error);
    parser.SetRecursionLimit(limits::nesting);
    if (protobuf::io::ArrayInputStream stream(file.data(), static_cast<int>(file.size()));
        !parser.Parse(&stream, graph.get()))
        fail("{}", error.text);
    checkNodeCount(graph->node_size());
    if (!hasOps(*graph))
        fail("{}", graph->node_size() == 0 ? "the graph has no nodes" : "one of its nodes has no op");
    return graph;
}

Buffer encode(const proto::GraphDef& graph, Encoding encoding)
{
    const std::size_t size = graph.ByteSizeLong();
    if (size > INT32_MAX)
        fail("a GraphDef cannot be larger than 2 GB");
    const auto bytes = std::make_shared<std::string>();
    if (encoding == Encoding::Binary) {
        graph.SerializeToString(bytes.get());
    } else {
        proto::GraphDef known = graph;
        known.DiscardUnknownFields();
        if (known.ByteSizeLong() != size)
            fail("it has fields that are newer than Graft, which text would lose. Write a .pb file instead");
        protobuf::TextFormat::PrintToString(graph, bytes.get());
    }
    return {bytes, {reinterpret_cast<const std::uint8_t*>(bytes->data()), bytes->size()}};
}

} // namespace graft::graphdef
