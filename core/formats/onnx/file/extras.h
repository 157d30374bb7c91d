#pragma once

#include "core/formats/onnx/file/weight_files.h"
#include "core/graph/graph.h"
#include "core/io/metadata.h"

/// The parts of an ONNX file that only its writer and the inspector need. Messages are kept as their bytes.
namespace graft::onnx {

/// Nodes and values point to it too, so that a region of a graph can be written without its model.
struct ModelExtra : Native {
    Buffer stored;
    WeightFiles weightFiles;
    /// As they were read. A model that still has these is written as it was.
    std::vector<std::weak_ptr<const Graph>> graphs;

    std::vector<Attachment> properties() const;
    Attributes describe() const override;
};

struct GraphExtra : Native {
    Buffer stored;
    std::shared_ptr<const ModelExtra> model;

    Attributes describe() const override { return {}; }
};

struct NodeExtra : Native {
    struct Body {
        std::string attribute;
        std::size_t graph = 0;
    };

    /// Empty for a new node.
    Buffer stored;
    std::shared_ptr<const ModelExtra> model;
    /// Empty for ONNX's own ops.
    std::string domain;
    std::vector<Body> bodies;
    /// The tensors that its bodies read from outside are its last inputs, and theirs.
    std::size_t captures = 0;

    Attributes describe() const override;
};

struct ValueExtra : Native {
    /// Its ValueInfoProto, if it has one. That holds for as long as the value keeps `typeAsRead`.
    Buffer info;
    TensorType typeAsRead;
    /// For each axis of an input, the name of its size, if that is dynamic.
    std::vector<std::string> sizeNames;
    /// Its TensorProto or SparseTensorProto.
    Buffer tensor;
    bool isSparse = false;
    /// It stands for a result that the node does not ask for.
    bool isOmitted = false;
    std::shared_ptr<const ModelExtra> model;

    Attributes describe() const override;
};

const NodeExtra& extraOf(const Node& node);
const ValueExtra& extraOf(const Value& value);

} // namespace graft::onnx
