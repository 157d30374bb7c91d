#include "core/formats/graphdef/census.h"

#include "core/graph/error.h"
#include "core/graph/limits.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <graph.pb.h>

namespace graft::graphdef {
namespace {

class Census {
public:
    explicit Census(std::string_view bytes)
        : m_input(reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()))
    {
    }

    /// False where the bytes stop making sense. It recurses no deeper than the limit.
    bool count(const google::protobuf::Descriptor& type, int depth)
    {
        using Wire = google::protobuf::internal::WireFormatLite;
        if (depth > limits::nesting)
            fail("its messages are nested deeper than Graft's limit of {}", limits::nesting);
        if (++m_messages > limits::records)
            fail("it has more messages than Graft's limit of {}", limits::records);
        while (const std::uint32_t tag = m_input.ReadTag()) {
            const auto* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
            if (!field || !field->message_type() || Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
                if (!Wire::SkipField(&m_input, tag))
                    return false;
                continue;
            }
            if (field->message_type() == proto::NodeDef::descriptor())
                checkNodeCount(++m_nodes);
            const auto outer = m_input.ReadLengthAndPushLimit();
            if (!count(*field->message_type(), depth + 1) || !m_input.CheckEntireMessageConsumedAndPopLimit(outer))
                return false;
        }
        return true;
    }

private:
    google::protobuf::io::CodedInputStream m_input;
    std::int64_t m_messages = 0;
    std::int64_t m_nodes = 0;
};

} // namespace

void checkBinaryLimits(std::string_view bytes)
{
    Census(bytes).count(*proto::GraphDef::descriptor(), 0);
}

void checkNodeCount(std::int64_t count)
{
    if (count > limits::ops)
        fail("it has more nodes than Graft's limit of {}", limits::ops);
}

} // namespace graft::graphdef
