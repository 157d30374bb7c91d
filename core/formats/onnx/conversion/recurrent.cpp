// LSTM, GRU and RNN. TFLite's fused ops keep their state to themselves, so each step is spelled out: in a row for a
// short sequence, and otherwise as the body of a WHILE.

#include "core/formats/onnx/conversion/source.h"
#include "core/formats/onnx/file/messages.h"
#include "core/formats/tflite/conversion/assembly.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"

#include <map>

namespace graft::onnx {
namespace {

constexpr std::int64_t mostUnrolledSteps = 16;

/// One direction of a layer. Its tensors belong to the draft that it is used with.
struct Cell {
    std::string op;
    std::int64_t size = 0;
    std::vector<std::string_view> activations;
    double bound = 0;
    bool resetsLast = false;
    ValueId weights = noValue;
    ValueId bias = noValue;
    ValueId peepholes = noValue;
    /// A column with the length of each sequence of the batch.
    ValueId lengths = noValue;

    ValueId activated(Draft& draft, ValueId id, std::size_t which, bool isBounded = true) const
    {
        if (bound > 0 && isBounded)
            id = draft.op("MINIMUM", {draft.op("MAXIMUM", {id, draft.scalar(static_cast<float>(-bound))}),
                                      draft.scalar(static_cast<float>(bound))});
        return draft.op(activations.at(which), {id});
    }

    /// The state times the weights of some neighbouring gates.
    ValueId recurring(Draft& draft, ValueId state, std::int64_t first, std::int64_t count) const
    {
        const auto rows = [&](ValueId id) {
            return id == noValue ? noValue : sliced(draft, id, 0, first * size, count * size);
        };
        return draft.op("FULLY_CONNECTED", {state, rows(weights), rows(bias)});
    }

    static Tensors inParts(Draft& draft, ValueId id, std::int64_t count)
    {
        return draft.ops("SPLIT", {scalarOf(draft, DType::Int32, 1), id}, {{"num_splits", count}},
                         std::vector(static_cast<std::size_t>(count), DType::Float32));
    }

    /// The gates are in the order input, output, forget, cell.
    Tensors lstmStep(Draft& draft, ValueId input, const Tensors& state) const
    {
        const Tensors gates = inParts(draft, draft.op("ADD", {input, recurring(draft, state[0], 0, 4)}), 4);
        const auto gate = [&](std::size_t index, ValueId cell) {
            const auto peephole = [&] {
                return draft.op("MUL",
                                {cell, sliced(draft, peepholes, 0, static_cast<std::int64_t>(index) * size, size)});
            };
            return activated(draft, peepholes == noValue ? gates[index] : draft.op("ADD", {gates[index], peephole()}),
                             0);
        };
        const ValueId cell = draft.op("ADD", {draft.op("MUL", {gate(2, state[1]), state[1]}),
                                              draft.op("MUL", {gate(0, state[1]), activated(draft, gates[3], 1)})});
        return {draft.op("MUL", {gate(1, cell), activated(draft, cell, 2, false)}), cell};
    }

    /// The gates are in the order update, reset, hidden.
    ValueId gruStep(Draft& draft, ValueId input, ValueId state) const
    {
        const Tensors gates = inParts(
            draft,
            activated(draft, draft.op("ADD", {sliced(draft, input, 1, 0, 2 * size), recurring(draft, state, 0, 2)}), 0),
            2);
        const ValueId reset = resetsLast ? draft.op("MUL", {gates[1], recurring(draft, state, 2, 1)})
                                         : recurring(draft, draft.op("MUL", {gates[1], state}), 2, 1);
        const ValueId candidate =
            activated(draft, draft.op("ADD", {sliced(draft, input, 1, 2 * size, size), reset}), 1);
        return draft.op("ADD", {candidate, draft.op("MUL", {gates[0], draft.op("SUB", {state, candidate})})});
    }

    /// Moves the state on, and returns the step's row of the result. `inputs` are those of all steps, times their
    /// weights.
    ValueId step(Draft& draft, ValueId inputs, ValueId time, Tensors& state) const
    {
        const auto known = draft.knownInts(time);
        const ValueId input = known ? withoutAxes(draft, sliced(draft, inputs, 0, known->front(), 1), {0})
                                    : draft.op("GATHER", {inputs, time});
        Tensors next =
            op == "LSTM"
                ? lstmStep(draft, input, state)
                : Tensors{op == "GRU"
                              ? gruStep(draft, input, state[0])
                              : activated(draft, draft.op("ADD", {input, recurring(draft, state[0], 0, 1)}), 0)};
        ValueId output = next[0];
        if (lengths != noValue) {
            const ValueId isWithin = draft.op("LESS", {time, lengths}, {}, DType::Bool);
            output = draft.op("SELECT_V2", {isWithin, output, draft.scalar(0)}, {}, DType::Float32);
            for (std::size_t index = 0; index < next.size(); ++index)
                next[index] = draft.op("SELECT_V2", {isWithin, next[index], state[index]}, {}, DType::Float32);
        }
        state = next;
        return withAxes(draft, output, {0});
    }
};

ValueId unrolled(Draft& draft, const Cell& cell, ValueId inputs, Tensors& state, bool isReverse)
{
    Tensors rows(static_cast<std::size_t>(shapeOf(draft, inputs).front()));
    for (std::size_t count = 0; count < rows.size(); ++count) {
        const std::size_t time = isReverse ? rows.size() - 1 - count : count;
        rows[time] = cell.step(draft, inputs, scalarOf(draft, DType::Int32, static_cast<double>(time)), state);
    }
    return joined(draft, rows, 0);
}

Tensors argumentsLike(Draft& inner, const Draft& outer, const Tensors& tensors)
{
    Tensors arguments;
    for (const ValueId id : tensors)
        arguments.push_back(inner.add({.type = outer.type(id)}));
    return arguments;
}

ValueId looped(const Source& source, const Cell& cell, ValueId inputs, Tensors& state, bool isReverse)
{
    Draft& draft = source.draft;
    const ValueId last =
        draft.reshaped(settled(draft, draft.op("SUB", {sizesOf(draft, inputs, 0), draft.ints({1})})), {});
    const ValueId blank =
        draft.op("FILL", {joinedLists(draft, {sizesOf(draft, inputs, 0, 2), draft.ints({cell.size})}), draft.scalar(0)},
                 {}, DType::Float32);
    // The count of steps, the last time, the inputs, the results, the state, and what the cell needs that is computed.
    Tensors carried{scalarOf(draft, DType::Int32, 0), last, inputs, blank};
    constexpr std::ptrdiff_t firstState = 4;
    append(carried, state);
    Draft body(tflite::Purpose::Export);
    Tensors arguments = argumentsLike(body, draft, carried);
    Cell inner = cell;
    for (ValueId* id : {&inner.weights, &inner.bias, &inner.peepholes, &inner.lengths}) {
        if (*id != noValue && !draft.value(*id).isConstant())
            *id = arguments.emplace_back(body.add({.type = draft.type(carried.emplace_back(*id))}));
        else if (*id != noValue)
            *id = body.add(draft.value(*id));
    }

    Tensors results = arguments;
    Tensors next(arguments.begin() + firstState, arguments.begin() + firstState + std::ssize(state));
    const ValueId time = isReverse ? body.op("SUB", {arguments[1], arguments[0]}) : arguments[0];
    const ValueId row = inner.step(body, arguments[2], time, next);
    results[0] = body.op("ADD", {arguments[0], scalarOf(body, DType::Int32, 1)});
    results[3] = body.op("DYNAMIC_UPDATE_SLICE",
                         {arguments[3], row, joinedLists(body, {body.reshaped(time, {1}), body.ints({0, 0})})});
    std::ranges::copy(next, results.begin() + firstState);

    Draft condition(tflite::Purpose::Export);
    const Tensors asked = argumentsLike(condition, draft, carried);
    const ValueId goesOn = condition.op("LESS_EQUAL", {asked[0], asked[1]}, {}, DType::Bool);
    const std::string name = labelOf(source.analysis.graph(), source.id) + (isReverse ? "/backward" : "/forward");
    Node loop = tflite::makeNode("WHILE");
    loop.attributes.set("cond_subgraph_index",
                        draft.addSubgraph(graphOf(condition, name + "_condition", asked, {goesOn})));
    loop.attributes.set("body_subgraph_index", draft.addSubgraph(graphOf(body, name, arguments, results)));
    loop.inputs = carried;
    std::vector<TensorType> types;
    for (const ValueId id : carried)
        types.push_back(draft.type(id));
    const Tensors ended = draft.typedOp(std::move(loop), types);
    std::copy_n(ended.begin() + firstState, state.size(), state.begin());
    return ended[3];
}

std::vector<std::string_view> activationsOf(const Source& source, std::size_t direction)
{
    static const std::map<std::string, std::string_view> known{
        {"sigmoid", "LOGISTIC"}, {"tanh", "TANH"}, {"relu", "RELU"}};
    auto ops =
        wordsOf(source.node.op == "LSTM" ? "LOGISTIC TANH TANH" : (source.node.op == "GRU" ? "LOGISTIC TANH" : "TANH"));
    const std::vector<std::string> names = textsIn(source.node, "activations");
    for (std::size_t index = 0; index < ops.size() && !names.empty(); ++index) {
        const std::size_t place = direction * ops.size() + index;
        if (place >= names.size() || !known.contains(lowerCase(names[place])))
            fail("of its activations, only Sigmoid, Tanh and Relu are converted");
        ops[index] = known.at(lowerCase(names[place]));
    }
    return ops;
}

/// The results of all steps, and then the state at the end, each with an axis for the direction.
Tensors oneDirection(const Source& source, ValueId sequence, std::int64_t direction, bool isReverse)
{
    Draft& draft = source.draft;
    const std::int64_t stateAxis = source.integer("layout") != 0 ? 1 : 0;
    const auto own = [&](std::size_t slot, std::int64_t axis = 0) {
        return source.has(slot)
                   ? withoutAxes(draft,
                                 sliced(draft, source.tensor(slot), static_cast<std::size_t>(axis), direction, 1),
                                 {axis})
                   : noValue;
    };
    const Shape weights = staticShapeOf(draft, source.tensor(2));
    const auto bias = [&](std::int64_t half) {
        return source.has(3) ? sliced(draft, own(3), 0, half * weights[1], weights[1]) : noValue;
    };
    Cell cell{source.node.op,
              weights[2],
              activationsOf(source, static_cast<std::size_t>(direction)),
              source.node.attributes.real("clip"),
              source.integer("linear_before_reset") != 0,
              own(2),
              bias(1),
              own(7)};
    const std::int64_t steps = shapeOf(draft, sequence).front();
    if (const auto lengths = source.has(4) ? source.input(4).constant() : Ints();
        !lengths || std::ranges::count(*lengths, steps) != std::ssize(*lengths))
        cell.lengths = withAxes(draft, source.indices(4), {1});

    const ValueId inputs = draft.op("FULLY_CONNECTED", {sequence, own(1), bias(0)}, {{"keep_num_dims", true}});
    Tensors state;
    for (std::size_t slot = 5; slot <= (cell.op == "LSTM" ? 6U : 5U); ++slot) {
        const ValueId sizes = joinedLists(draft, {sizesOf(draft, sequence, 1), draft.ints({cell.size})});
        state.push_back(source.has(slot) ? own(slot, stateAxis)
                                         : draft.op("FILL", {sizes, draft.scalar(0)}, {}, DType::Float32));
    }
    const ValueId all = steps > 0 && steps <= mostUnrolledSteps ? unrolled(draft, cell, inputs, state, isReverse)
                                                                : looped(source, cell, inputs, state, isReverse);
    Tensors results{withAxes(draft, all, {1})};
    for (const ValueId id : state)
        results.push_back(withAxes(draft, id, {stateAxis}));
    return results;
}

} // namespace

Tensors translateRecurrent(const Source& source)
{
    Draft& draft = source.draft;
    if (source.integer("input_forget") != 0)
        fail("its input and forget gates are coupled");
    const bool isBatchFirst = source.integer("layout") != 0;
    if (source.rank(0) != 3 || source.rank(1) != 3 || source.rank(2) != 3)
        fail("its input and its weights need three dimensions");
    const ValueId sequence = isBatchFirst ? draft.transposed(source.tensor(), {1, 0, 2}) : source.tensor();
    const std::string direction = source.node.attributes.text("direction", "forward");
    Tensors results = oneDirection(source, sequence, 0, direction == "reverse");
    if (direction == "bidirectional") {
        const Tensors backward = oneDirection(source, sequence, 1, true);
        for (std::size_t slot = 0; slot < results.size(); ++slot)
            results[slot] = joined(draft, {results[slot], backward[slot]}, slot == 0 || isBatchFirst ? 1 : 0);
    }
    if (isBatchFirst)
        results[0] = draft.transposed(results[0], {2, 0, 1, 3});
    return results;
}

} // namespace graft::onnx
