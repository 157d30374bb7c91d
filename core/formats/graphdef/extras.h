#pragma once

#include "core/graph/native.h"

/// The parts of a GraphDef that only its writer and the inspector need.
namespace graft::graphdef {

namespace proto {
class GraphDef;
class NodeDef;
class TensorProto;
class TensorShapeProto;
} // namespace proto

/// Of a node, and of a value that stands for a Const or a Placeholder.
struct NodeExtra : Native {
    static constexpr std::size_t isNew = SIZE_MAX;

    /// As the file has it. Null for a new node.
    std::shared_ptr<const proto::NodeDef> stored;
    std::size_t position = isNew;
    std::string device;

    Attributes describe() const override;
};

const NodeExtra& extraOf(const std::shared_ptr<const Native>& native);

struct ModelExtra : Native {
    std::shared_ptr<const proto::GraphDef> stored;
    /// Every node came after those that it reads.
    bool wasSorted = true;

    Attributes describe() const override;
};

/// What an entry of a node's inputs names: "conv", "split:1" or "^first".
struct Reference {
    std::string_view node;
    std::size_t slot = 0;
    bool isControl = false;

    explicit Reference(std::string_view text);
    bool operator==(const Reference&) const = default;
};

} // namespace graft::graphdef
