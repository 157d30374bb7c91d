#pragma once

#include "core/edits/edits.h"
#include "core/notation/expression.h"

/// Edits that add to a model. Each throws `Error` with the reason if it would leave the model invalid.
namespace graft::edits {

struct Insertion {
    enum class Place : std::uint8_t {
        After,  ///< The tensor's readers get the result. An output keeps its name.
        Define, ///< The tensor gets a new producer.
        Output, ///< The result is one more output.
    };

    Place place = Place::After;
    /// What `_` stands for. A new output needs only its graph.
    TensorRef tensor;
    notation::Expression expression;
    /// After: only this reader gets the result.
    NodeId reader = noNode;
    std::string outputName;
};

/// The graph of the first tensor that an expression names.
std::size_t graphOf(const Model& model, const notation::Expression& expression);
/// What the expression gives, without the work of the whole edit.
Value previewOf(const Model& model, const Insertion& insertion);
Rewrite inserted(const Model& model, const Insertion& insertion);

struct Connection {
    std::string output;
    std::string input;
};

/// Feeds the second model from the first. With no connections, outputs meet inputs in their order.
Rewrite joined(const Model& first, const Model& second, const std::vector<Connection>& connections);

/// Keeps these signatures in this order, with the first as the main graph, and only the subgraphs that they run.
Rewrite withSignatures(const Model& model, const std::vector<std::string>& keys);

} // namespace graft::edits
