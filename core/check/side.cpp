#include "core/check/side.h"

#include "core/graph/lists.h"

#include <cmath>

namespace graft {
namespace {

std::string differenceText(const std::string& name, const Tensor& was, const Tensor& is, const Difference& difference)
{
    if (was.type() != is.type())
        return fmt::format("'{}' was {} and is {}", name, typeText(was.type()), typeText(is.type()));
    if (!std::isfinite(difference.largest))
        return fmt::format("'{}' is infinite or NaN on one side only", name);
    return fmt::format("'{}' differs by up to {:.3g}, among values up to {:.3g}", name, difference.largest,
                       difference.magnitude);
}

} // namespace

bool Side::mayNeedCertainSizes() const
{
    const auto isDynamic = [&](ValueId id) { return !graph().type(id).isStatic(); };
    return std::ranges::any_of(valuesOf(entry.inputs), isDynamic) && customOps(model).empty();
}

std::vector<Shape> Side::inputShapes(InputStyle style) const
{
    std::vector<Shape> shapes;
    while (shapes.size() < entry.inputs.size())
        shapes.push_back(shapeFor(input(shapes.size()), style));
    return shapes;
}

std::vector<Sample> Side::randomSamples(InputStyle style) const
{
    std::vector<const Value*> inputs;
    while (inputs.size() < entry.inputs.size())
        inputs.push_back(&input(inputs.size()));
    return graft::randomSamples(inputs, style, boundsIn(graph()));
}

Agreement compareResults(const Side& before, const std::vector<Sample>& was, const Side& after,
                         const std::vector<Sample>& is, const std::optional<Tolerance>& tolerance)
{
    Agreement found;
    for (std::size_t slot = 0; slot < before.entry.outputs.size() && !was.empty(); ++slot) {
        const std::string name = labelOf(before.graph(), before.entry.outputs[slot].value);
        bool isOnlyNaN = true;
        bool turnedToNaN = true;
        for (std::size_t sample = 0; sample < was.size(); ++sample) {
            const Tensor& first = was[sample][slot];
            const Tensor& second = is[sample][slot];
            const Difference difference =
                differenceOf(first, before.output(slot).quantization, second, after.output(slot).quantization);
            Verdict part{.largestError = difference.largest};
            if (difference.largest > 0)
                part.basis = tolerance ? Verdict::Basis::WithinTolerance : Verdict::Basis::OnlyRan;
            if (!std::isfinite(difference.largest))
                part.difference = differenceText(name, first, second, difference);
            if (tolerance && !difference.isWithin(*tolerance))
                part = Verdict::failed(differenceText(name, first, second, difference), difference.largest);
            found.verdict.merge(part);
            found.isRoundingOnly = found.isRoundingOnly && difference.isWithin(stepRounding);
            isOnlyNaN = isOnlyNaN && hasNoNumber(first) && hasNoNumber(second);
            // Some random inputs may lie outside the model's domain, but not all.
            turnedToNaN = turnedToNaN && !std::isfinite(difference.largest) && !hasNaN(first) && hasNaN(second);
        }
        if (turnedToNaN)
            found.verdict.merge(Verdict::failed(fmt::format("'{}' now holds NaN", name), INFINITY));
        if (isOnlyNaN)
            found.verdict.merge(Verdict::notChecked(
                Verdict::Gap::Inconclusive,
                fmt::format("'{}' is nothing but NaN on both sides, so the inputs show nothing", name)));
    }
    return found;
}

std::string interfaceMismatch(const Side& first, const Side& second)
{
    const Entry& one = first.entry;
    const Entry& other = second.entry;
    if (one.inputs.size() != other.inputs.size() || one.outputs.size() != other.outputs.size())
        return fmt::format("one has {} inputs and {} outputs, and the other {} and {}", one.inputs.size(),
                           one.outputs.size(), other.inputs.size(), other.outputs.size());
    for (std::size_t slot = 0; slot < one.inputs.size(); ++slot) {
        const Value& was = first.input(slot);
        const Value& is = second.input(slot);
        if (was.type.dtype != is.type.dtype || was.type.shape != is.type.shape)
            return fmt::format("the input '{}' is {} in one and {} in the other", was.name, typeText(was.type),
                               typeText(is.type));
        if (!sameEncoding(was, is))
            return fmt::format("the input '{}' has another scale or zero point", was.name);
    }
    // Most applications go by position, whatever the signatures say.
    for (const auto& [side, ports, ioTensors] : {std::tuple("inputs", &Entry::inputs, &Graph::inputs),
                                                 std::tuple("outputs", &Entry::outputs, &Graph::outputs)}) {
        const auto positions = [ports = ports, ioTensors = ioTensors](const Side& of) {
            const std::vector<ValueId>& all = (of.graph().*ioTensors)();
            Ints found;
            for (const Signature::Port& port : of.entry.*ports)
                found.push_back(std::ranges::find(all, port.value) - all.begin());
            return found;
        };
        if (!one.key.empty() && positions(first) != positions(second))
            return fmt::format("their {} are in another order", side);
    }
    return {};
}

Verdict onRandomInputs(const Side& side, const std::function<Verdict(const std::vector<Sample>&)>& check)
{
    Verdict verdict;
    std::vector<std::vector<Shape>> checked;
    std::string reason;
    for (const InputStyle style : inputStyles) {
        if (checked.size() == 2 || verdict.status == Verdict::Status::Failed)
            break;
        try {
            if (std::vector<Shape> shapes = side.inputShapes(style); !contains(checked, shapes)) {
                verdict.merge(check(side.randomSamples(style)));
                checked.push_back(std::move(shapes));
            }
        } catch (const RuntimeUnavailable& error) {
            return Verdict::notRun(error);
        } catch (const Error& error) {
            // The file's own sizes give the most telling reason.
            if (style <= InputStyle::Declared)
                reason = error.what();
        }
    }
    return checked.empty() ? Verdict::notChecked(Verdict::Gap::DoesNotRun, reason) : verdict;
}

Verdict mustStillRun(const std::function<Verdict()>& check)
{
    try {
        return check();
    } catch (const RuntimeUnavailable&) {
        throw;
    } catch (const Error& error) {
        return Verdict::failed(fmt::format("it ran before, and now {}", error.what()));
    }
}

} // namespace graft
