#pragma once

#include "core/graph/error.h"
#include "core/graph/new_op.h"
#include "core/graph/op.h"
#include "core/graph/shape_inference.h"

#include <functional>
#include <optional>
#include <string_view>

namespace graft {

class Edit;
class Graph;
struct Model;
struct Value;

/// Groups of ops that are drawn in one colour.
enum class Family : std::uint8_t {
    Layer,
    Activation,
    Pool,
    Normalization,
    Arithmetic,
    Shape,
    Data,
    Quantization,
    Control,
    Custom,
};

inline constexpr std::size_t familyCount = static_cast<std::size_t>(Family::Custom) + 1;

/// A subgraph that an op runs.
struct Call {
    /// Of several branches, one runs.
    enum class Role : std::uint8_t { Once, Condition, LoopBody, Branch };

    std::size_t graph = 0;
    Role role = Role::Once;
    /// "body", "then", "branch 2".
    std::string title;
    /// The input of the op that is the subgraph's first. Empty if the subgraph does not get the op's inputs.
    std::optional<std::size_t> firstArgument;
};

/// From the index of a subgraph to its new one.
using Renumbering = std::function<std::size_t(std::size_t)>;

/// A place where the runtime reuses a tensor's memory too early, and so computes a wrong result from a right graph.
struct Overwrite {
    NodeId writer = noNode;
    ValueId victim = noValue;
    /// The tensors that share the memory.
    std::vector<ValueId> chain;
};

/// What a format can express, where formats differ in ways that matter to a rule.
struct Traits {
    /// Without it, a bias is a BiasAdd after the layer.
    bool layersHaveBias = false;
    /// FullyConnected can keep the leading dimensions of its input.
    bool keepsLeadingDims = false;
    /// A convolution takes any amounts of padding, in `Params::begin` and `Params::end`.
    bool padsExplicitly = false;
    /// ResizeNearest takes the channels first too.
    bool resizesAnyAxes = false;
    bool hasChannelsFirst = false;
    bool hasNarrowFakeQuant = false;
    /// A tensor's name is that of its node, with the number of the result.
    bool namesResultsByNode = false;
    /// The file lists no outputs: every result that nothing reads is one.
    bool impliesOutputs = false;
};

/// How to get at the numbers of a constant that is not a plain array.
struct Packing {
    /// A graph whose output is the dense numbers; null unless they are sparse.
    std::shared_ptr<const Graph> expansion;
    bool isInFile = false;
    /// How many numbers in a row share a scale among the value's companions; zero if they are shared in another way.
    std::int64_t blockSize = 0;
};

/// Translates between one format's nodes and the ops that rules share, and answers all questions about its ops.
class Dialect {
public:
    virtual ~Dialect() = default;

    virtual std::string_view formatName() const = 0;
    virtual Traits traits() const = 0;
    /// The native name of a new op of this kind.
    virtual std::string_view opName(Kind kind) const = 0;

    /// Empty if the node is malformed, or has settings that are not constant or that `Params` cannot hold.
    virtual std::optional<Op> lift(const Graph& graph, NodeId node) const = 0;
    /// The native node for an op. It may add constants to the edit.
    virtual Node lower(Edit& edit, const Op& op, const std::vector<ValueId>& outputs) const = 0;

    /// Whether the runtime can run a new op of this kind on this type.
    virtual bool hasKernel(Kind kind, DType dtype) const = 0;
    /// Whether the node's kernel really applies a fused activation.
    virtual bool appliesActivation(const Graph&, NodeId) const { return false; }

    /// The highest rank at which the node's kernel broadcasts its operands; zero if it never does.
    virtual std::size_t broadcastRank(const Node& node) const = 0;

    virtual std::vector<Overwrite> overwrites(const Graph&) const { return {}; }
    /// Gives the writer a copy to write over.
    virtual void preventOverwrite(Edit&, const Overwrite&) const {}

    virtual Family family(const Node& node) const = 0;
    /// Empty for an input with no name of its own.
    virtual std::string_view inputName(const Node& node, std::size_t slot) const = 0;
    /// The native name of the node's fused activation; empty if it has none.
    virtual std::string activationName(const Node&) const { return {}; }
    /// The indices of the subgraphs that the node runs.
    virtual Ints calledGraphs(const Node&) const { return {}; }
    /// The same, with what each is for.
    virtual std::vector<Call> calls(const Node&) const { return {}; }
    virtual Node withCallsRenumbered(Node node, const Renumbering&) const { return node; }
    /// How often a loop runs its body. Empty unless that follows from constants.
    virtual std::optional<std::int64_t> turnsOf(const Model&, const Graph&, NodeId) const { return std::nullopt; }
    /// Of an op that stands for a subgraph, the name of what it computes; empty for any other.
    virtual std::string compositeName(const Node&) const { return {}; }
    /// The attributes as people read them, with those that are packed into bytes spelled out.
    virtual Attributes decodedAttributes(const Node& node) const { return node.attributes; }

    virtual ShapeInference shapeInference(const Graph& graph) const = 0;
    /// With the sizes that the file stores for dynamic dimensions following from those of the inputs.
    virtual Graph withCurrentStoredShapes(const Graph& graph) const = 0;
    /// Where the opened file has a tensor, by the numbers that the runtime's messages use.
    virtual Attributes indicesInFile(const Graph&, ValueId) const { return {}; }
    virtual Packing packingOf(const Value&) const { return {}; }
    /// Empty unless the attribute is one of a few names.
    virtual std::vector<Attributes::Value> choicesOf(std::string_view attribute) const = 0;
    /// A node whose attribute the user has changed, ready for the file. Throws `Error` if its kernel would ignore that.
    virtual Node withAttributeAccepted(const Graph&, NodeId, Node changed, const std::string& /*attribute*/) const
    {
        return changed;
    }
    /// Throws `Error` unless a tensor may have this name.
    virtual void requireLegalName(const std::string&) const {}
    /// The options that a custom op keeps in its own bytes, as far as they can be changed.
    virtual Attributes packedOptionsOf(const Node&) const { return {}; }
    virtual void setPackedOption(Edit&, NodeId, const NamedAttribute&) const {}

    /// Whether a pattern may name it, though the model has none.
    virtual bool hasOp(std::string_view) const { return false; }
    /// The ops that can be typed.
    virtual std::vector<OpForm> opForms() const { return {}; }
    /// Adds one, and returns its result. Throws `Error` with what does not fit.
    virtual ValueId addOp(Edit&, const NewOp&) const
    {
        fail("new ops cannot be typed into a frozen graph. Convert it to a TFLite model first");
    }
};

} // namespace graft
