#pragma once

#include "core/formats/onnx/ops/analysis.h"
#include "core/graph/error.h"

/// The types and shapes of the results of ONNX's ops, and the settings that they follow from.
namespace graft::onnx {

inline constexpr std::int64_t mostNumbers = 64;

/// Ends the inference of one node, and leaves the rank of its results open.
class RankUnknown : public Error {
public:
    RankUnknown() : Error("its shapes or settings are known only when it runs") {}
};

/// How a convolution or a pool slides, with one entry for each spatial axis.
struct Window {
    Ints kernel;
    Ints strides;
    Ints dilations;
    /// Unknown where SAME depends on a dynamic size.
    Ints before;
    Ints after;

    std::int64_t reach(std::size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
};

/// One axis of a Slice. Its bounds may be symbols or unknown.
struct Cut {
    std::size_t axis = 0;
    std::int64_t start = 0;
    std::int64_t end = 0;
    std::int64_t step = 1;

    /// The first position and the count, along an axis of a known size.
    std::pair<std::int64_t, std::int64_t> within(std::int64_t size) const;
};

/// One node with what is known of its inputs. All here throws `RankUnknown` if what it needs is not, and `Error` if
/// that is impossible.
struct Use {
    Analysis& analysis;
    const Node& node;
    int opset;

    bool has(std::size_t slot) const { return slot < node.inputs.size() && node.inputs[slot] != noValue; }
    const Known& input(std::size_t slot) const;
    const Ints& shape(std::size_t slot, std::size_t leastRank = 0) const;
    std::int64_t integer(std::string_view name, std::int64_t fallback = 0) const;
    /// The elements of a list, some perhaps symbols or unknown.
    Ints numbers(std::size_t slot) const;
    /// A setting that later opsets moved from an attribute to an input; empty if it is neither.
    Ints listed(std::string_view attribute, std::size_t slot) const;
    /// Likewise, and all must be numbers.
    Ints constants(std::string_view attribute, std::size_t slot) const;
    /// Those of a float constant, or of an attribute; empty if it is neither.
    std::vector<double> reals(std::string_view attribute, std::size_t slot) const;
    /// The attribute `axis`, of the first input.
    std::size_t axis(std::int64_t fallback) const;

    /// In ascending order. Empty only if it is to do nothing.
    Ints reducedAxes() const;
    std::vector<Cut> cuts() const;
    /// All amounts before, and then all after.
    Ints pads() const;
    Window window() const;
    /// Of a Resize, for each axis. Only one of the two lists is filled.
    std::pair<std::vector<double>, Ints> scalesOrSizes() const;
};

std::size_t axisIn(std::int64_t axis, std::size_t rank);
Ints broadcastShapes(Symbols& symbols, const Ints& first, const Ints& second);

using Results = std::vector<Known>;

struct Formula {
    std::string_view names;
    Results (*results)(const Use&);
    /// Its results have the type of its first input.
    bool keepsType = true;
};

std::vector<Formula> arithmeticFormulas();
std::vector<Formula> layerFormulas();
std::vector<Formula> movementFormulas();

} // namespace graft::onnx
