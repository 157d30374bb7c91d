#include "core/check/special_checks.h"

#include "core/graph/limits.h"
#include "core/run/slices.h"

namespace graft {
namespace {

/// One slot of so many samples, which take turns, joined along an axis.
Tensor joined(const std::vector<Sample>& samples, std::size_t slot, std::size_t axis, std::int64_t count)
{
    Tensor whole = samples.front()[slot];
    const auto rows = static_cast<std::size_t>(
        staticCount({whole.shape.begin(), whole.shape.begin() + static_cast<std::ptrdiff_t>(axis)}));
    std::vector<std::uint8_t> bytes;
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t index = 0; std::cmp_less(index, count); ++index) {
            const auto part = samples[index % samples.size()][slot].data.bytes();
            const auto piece = part.subspan(row * (part.size() / rows), part.size() / rows);
            bytes.insert(bytes.end(), piece.begin(), piece.end());
        }
    }
    whole.shape[axis] *= count;
    whole.data = Buffer::of(std::move(bytes));
    return whole;
}

class BatchCheck {
public:
    BatchCheck(const Side& before, const Side& after, Runtime& runtime, const std::stop_token& stop)
        : m_before(before), m_after(after), m_runtime(runtime), m_stop(stop)
    {
    }

    bool isBatched(std::size_t slot) const
    {
        const Shape& was = m_before.input(slot).type.shape;
        const Shape& is = m_after.input(slot).type.shape;
        return !was.empty() && was.size() == is.size() && was.front() > 0 && was.front() != is.front();
    }

    /// The numbers of samples to try together; none if this is no change of the batch.
    Ints factors() const
    {
        std::optional<Ints> common;
        for (std::size_t slot = 0; slot < m_before.entry.inputs.size(); ++slot) {
            Shape was = m_before.input(slot).type.shape;
            const Shape& is = m_after.input(slot).type.shape;
            if (isBatched(slot)) {
                const std::int64_t old = std::exchange(was.front(), is.front());
                const Ints own = is.front() < 0 ? Ints{2, 3} : Ints{is.front() / old};
                if ((is.front() > 0 && is.front() % old != 0) || common.value_or(own) != own ||
                    m_after.input(slot).type.byteCount() > limits::randomInputBytes)
                    return {};
                common = own;
            }
            if (was != is)
                return {};
        }
        return common.value_or(Ints{});
    }

    /// Throws `Error` if the side before cannot run on the samples.
    Verdict compare(std::vector<Sample> samples, std::int64_t factor)
    {
        Sample together = samples.front();
        for (std::size_t slot = 0; slot < together.size(); ++slot) {
            if (isBatched(slot))
                together[slot] = joined(samples, slot, 0, factor);
            else
                std::ranges::for_each(samples, [&](Sample& sample) { sample[slot] = together[slot]; });
        }
        const std::vector<Sample> alone = run(m_before, samples);
        return mustStillRun([&] {
            const std::vector<Sample> results = run(m_after, {together});
            Sample expected;
            for (const Tensor& result : results.front())
                expected.push_back(expectedFrom(alone, expected.size(), result, factor));
            return compareResults(m_before, {expected}, m_after, results, modelRounding).verdict;
        });
    }

    /// An output depends on the samples, and has no axis for them.
    bool poolsSamples() const { return m_poolsSamples; }

private:
    std::vector<Sample> run(const Side& side, const std::vector<Sample>& samples) const
    {
        return runInSlices(m_runtime, side.model, side.entry, samples, Kernels::Builtin, m_stop);
    }

    Tensor expectedFrom(const std::vector<Sample>& alone, std::size_t slot, const Tensor& result, std::int64_t factor)
    {
        const Tensor& first = alone.front()[slot];
        const auto all = [&](auto isAlike) {
            return std::ranges::all_of(alone, [&](const Sample& other) { return isAlike(other[slot]); });
        };
        for (std::size_t axis = 0; axis < first.shape.size(); ++axis) {
            Shape grown = first.shape;
            grown[axis] *= factor;
            if (grown == result.shape && all([&](const Tensor& other) { return other.shape == first.shape; }))
                return joined(alone, slot, axis, factor);
        }
        if (first.shape == result.shape && all([&](const Tensor& other) { return other == first; }))
            return first;
        m_poolsSamples = true;
        return result;
    }

    const Side& m_before;
    const Side& m_after;
    Runtime& m_runtime;
    const std::stop_token& m_stop;
    bool m_poolsSamples = false;
};

} // namespace

std::optional<Verdict> checkLargerBatch(const Side& before, const Side& after, Runtime& runtime,
                                        const std::stop_token& stop)
{
    BatchCheck check(before, after, runtime, stop);
    const Ints factors = check.factors();
    if (factors.empty())
        return std::nullopt;
    Verdict verdict;
    for (const std::int64_t factor : factors)
        verdict.merge(onRandomInputs(before, [&](const auto& samples) { return check.compare(samples, factor); }));
    if (check.poolsSamples())
        verdict.merge(Verdict::notChecked(Verdict::Gap::NoReference,
                                          "it runs, but an output has no part of its own for each sample"));
    return verdict;
}

} // namespace graft
