#include "core/formats/onnx/ops/equation.h"

#include "core/graph/lists.h"

#include <sstream>

namespace graft::onnx {
namespace {

constexpr std::string_view ellipsisAxes = "0123456789";

/// An ellipsis broadcasts from its end.
std::string withEllipsis(std::string term, std::size_t count)
{
    const std::size_t place = term.find("...");
    return place == std::string::npos
               ? term
               : term.replace(place, 3,
                              ellipsisAxes.substr(ellipsisAxes.size() - std::min(count, ellipsisAxes.size())));
}

} // namespace

Equation equationOf(const Use& use)
{
    std::string text = use.node.attributes.text("equation");
    std::erase(text, ' ');
    const std::size_t arrow = text.find("->");
    Equation equation;
    std::string all;
    std::size_t longest = 0;
    std::istringstream terms(text.substr(0, arrow) + ",");
    for (std::string term; std::getline(terms, term, ',');) {
        const std::size_t rank = use.shape(equation.inputs.size()).size();
        const std::size_t spare = term.find("...") == std::string::npos ? 0 : rank + 3 - term.size();
        if (equation.inputs.emplace_back(withEllipsis(term, spare)).size() != rank)
            fail("its equation does not fit its inputs");
        longest = std::max(longest, spare);
        all += equation.inputs.back();
    }
    std::string unique = all;
    std::erase_if(unique,
                  [&](char letter) { return contains(ellipsisAxes, letter) || std::ranges::count(all, letter) > 1; });
    std::ranges::sort(unique);
    equation.result = withEllipsis(arrow == std::string::npos ? "..." + unique : text.substr(arrow + 2), longest);
    const auto isStray = [&](char letter) {
        return !contains(all, letter) || std::ranges::count(equation.result, letter) > 1;
    };
    if (equation.inputs.size() != use.node.inputs.size() || std::ranges::any_of(equation.result, isStray))
        fail("its equation does not fit its inputs");
    return equation;
}

} // namespace graft::onnx
