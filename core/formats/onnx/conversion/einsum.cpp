// Einsum, as sums, transposes and one matrix product for each further input.

#include "core/formats/onnx/conversion/source.h"
#include "core/formats/onnx/ops/equation.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

namespace graft::onnx {
namespace {

/// A tensor, with a letter for each axis.
struct Term {
    ValueId tensor;
    std::string letters;
};

std::string lettersAmong(std::string letters, const std::string& others, bool areAmong = true)
{
    std::erase_if(letters, [&](char letter) { return contains(others, letter) != areAmong; });
    return letters;
}

/// Sums over the other axes.
Term arranged(Draft& draft, Term term, const std::string& letters)
{
    const auto axesOf = [&](const std::string& some) {
        Ints axes;
        for (const char letter : some)
            axes.push_back(static_cast<std::int64_t>(term.letters.find(letter)));
        return axes;
    };
    if (const Ints summed = axesOf(lettersAmong(term.letters, letters, false)); !summed.empty())
        term = {draft.op("SUM", {term.tensor, draft.ints(summed)}), lettersAmong(term.letters, letters)};
    return {isIdentity(axesOf(letters)) ? term.tensor : draft.transposed(term.tensor, axesOf(letters)), letters};
}

/// `needed` are the letters that the result or a later input has.
Term productOf(Draft& draft, Term left, Term right, const std::string& needed)
{
    const std::string shared = lettersAmong(left.letters, right.letters);
    const std::string batch = lettersAmong(shared, needed);
    const std::string inner = lettersAmong(shared, needed, false);
    const std::string rows = lettersAmong(lettersAmong(left.letters, shared, false), needed);
    const std::string columns = lettersAmong(lettersAmong(right.letters, shared, false), needed);
    left = arranged(draft, left, batch + rows + inner);
    right = arranged(draft, right, batch + inner + columns);
    const auto sizes = [&](const Term& term, const std::string& some) {
        return sizesOf(draft, term.tensor, term.letters.find(some), some.size());
    };
    const auto count = [&](const Term& term, const std::string& some) {
        return some.empty() ? draft.ints({1})
                            : settled(draft, draft.op("REDUCE_PROD", {sizes(term, some), draft.ints({0})},
                                                      {{"keep_dims", true}}));
    };
    for (const char letter : shared) {
        const std::array both{shapeOf(draft, left.tensor)[left.letters.find(letter)],
                              shapeOf(draft, right.tensor)[right.letters.find(letter)]};
        if (both[0] != both[1] && contains(both, 1))
            fail("it broadcasts its inputs");
    }
    const ValueId product =
        draft.op("BATCH_MATMUL",
                 {reshapedTo(draft, left.tensor,
                             joinedLists(draft, {count(left, batch), count(left, rows), count(left, inner)})),
                  reshapedTo(draft, right.tensor,
                             joinedLists(draft, {count(right, batch), count(right, inner), count(right, columns)}))});
    return {reshapedTo(draft, product, joinedLists(draft, {sizes(left, batch + rows), sizes(right, columns)})),
            batch + rows + columns};
}

} // namespace

Tensors translateEinsum(const Source& source)
{
    const Equation equation = equationOf(source);
    for (std::string letters : equation.inputs) {
        std::ranges::sort(letters);
        if (std::ranges::adjacent_find(letters) != letters.end())
            fail("it takes a diagonal");
    }
    Term term{source.tensor(), equation.inputs.front()};
    for (std::size_t slot = 1; slot < equation.inputs.size(); ++slot) {
        std::string needed = equation.result;
        for (const std::string& later : std::span(equation.inputs).subspan(slot + 1))
            needed += later;
        term = productOf(source.draft, term, {source.tensor(slot), equation.inputs[slot]}, needed);
    }
    return {arranged(source.draft, term, equation.result).tensor};
}

} // namespace graft::onnx
