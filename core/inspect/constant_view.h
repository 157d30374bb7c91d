#pragma once

#include "core/graph/constant.h"
#include "core/rewrite/rewriter.h"

namespace graft {

struct Histogram {
    double low = 0;
    double high = 0;
    /// Of equal widths between the two.
    std::vector<double> counts;
};

struct Statistics {
    /// Of the finite numbers.
    double min = 0;
    double max = 0;
    double mean = 0;
    double deviation = 0;
    std::size_t zeros = 0;
    std::size_t notFinite = 0;
    Histogram histogram;
};

/// "from 0 to 6 · mean 1.2 · deviation 2 · 40% zeros", of so many numbers.
std::string statisticsText(const Statistics& statistics, std::size_t count);

/// The numbers of a constant, one an element, however it is stored.
class ConstantView {
public:
    /// The evaluator unpacks sparse weights. Throws `Error` if the value has no numbers to show.
    ConstantView(const Graph& graph, ValueId id, const Evaluator& evaluator, const std::stop_token& stop = {});

    explicit ConstantView(Constant numbers) : m_numbers(std::move(numbers)) {}

    const Value& value() const { return m_numbers.value(); }
    std::size_t size() const { return m_numbers.size(); }
    bool isQuantized() const { return m_blockScales || !value().quantization.empty(); }
    double at(std::size_t index, bool dequantized) const;

    Statistics statistics(bool dequantized, const std::stop_token& stop = {}) const;
    /// In its own type if NumPy has that, and otherwise in the next wider one.
    Tensor tensor(bool dequantized) const;

private:
    Constant m_numbers;
    /// One for each block of neighbouring elements.
    std::optional<Constant> m_blockScales;
    std::optional<Constant> m_blockZeroPoints;
};

} // namespace graft
