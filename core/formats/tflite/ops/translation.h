#pragma once

#include "core/graph/dialect.h"

#include <array>

/// The two directions of the dialect, and the facts that they share.
namespace graft::tflite {

inline constexpr std::string_view activationField = "fused_activation_function";
/// In the order of the schema's ActivationFunctionType.
inline constexpr std::array fusedActivations{Activation::None, Activation::Relu, Activation::ReluN1To1,
                                             Activation::Relu6};

/// The input slots that hold the operands of a node, given how many an op with any number of them has.
std::vector<std::size_t> operandSlots(const Node& node, std::size_t variadicCount);

std::optional<Op> lift(const Graph& graph, NodeId id);
Node lower(Edit& edit, const Op& op, const std::vector<ValueId>& outputs);

std::vector<Attributes::Value> choicesOf(std::string_view attribute);
Node withAttributeAccepted(const Graph& graph, NodeId id, Node changed, const std::string& attribute);

} // namespace graft::tflite
