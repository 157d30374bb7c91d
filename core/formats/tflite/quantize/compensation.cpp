#include "core/formats/tflite/quantize/compensation.h"

#include "core/graph/error.h"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace graft::quantize {
namespace {

using Eigen::Index;
using Eigen::MatrixXf;
using RowMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// How much an error in one column adds to the squared error of a result, together with an error in another.
MatrixXf hessianOf(MatrixXf inputs, bool isMeanCorrected)
{
    constexpr float damping = 0.003F;
    // The correction does not reach a padded border, so a part of the mean still counts.
    constexpr float correctedShare = 0.8F;
    if (isMeanCorrected)
        inputs.rowwise() -= (correctedShare * inputs.colwise().mean()).eval();
    MatrixXf hessian = MatrixXf::Zero(inputs.cols(), inputs.cols());
    hessian.selfadjointView<Eigen::Lower>().rankUpdate(inputs.transpose());
    // With few inputs for its columns, much of what they seem to have in common is chance.
    const float doubt = 0.1F * static_cast<float>(inputs.cols()) / static_cast<float>(inputs.rows());
    hessian.diagonal() = (1 + doubt) * hessian.diagonal().array() + damping * hessian.diagonal().mean();
    return hessian.selfadjointView<Eigen::Lower>();
}

class ColumnRounder {
public:
    explicit ColumnRounder(const RoundingProblem& problem)
        : m_problem(problem),
          m_depth(static_cast<Index>(problem.depth)),
          m_weights(problem.weights.data(), std::ssize(problem.weights) / m_depth, m_depth),
          m_scales(problem.scales.data(), m_weights.rows(), std::ssize(problem.scales) / m_weights.rows()),
          m_steps(problem.weights.size())
    {
    }

    /// Changes nothing, and says so, if the inputs tell nothing.
    bool compensate(Index first, Index count)
    {
        const Eigen::Map<const RowMatrix> inputs(m_problem.inputs.data(), std::ssize(m_problem.inputs) / m_depth,
                                                 m_depth);
        const MatrixXf hessian = hessianOf(inputs.middleCols(first, count), m_problem.isMeanCorrected);
        if (!hessian.allFinite() || !m_weights.middleCols(first, count).allFinite())
            return false;
        // The last goes first. The columns with the largest inputs then have the most others to make up for them.
        std::vector<Index> order(static_cast<std::size_t>(count));
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](Index column) { return hessian(column, column); });
        const Eigen::LLT<MatrixXf> factors(hessian(order, order));
        if (factors.info() != Eigen::Success)
            return false;
        MatrixXf feedback = factors.matrixL();
        feedback *= feedback.diagonal().cwiseInverse().eval().asDiagonal();

        constexpr Index columnsAtOnce = 32;
        MatrixXf errors = m_weights.middleCols(first, count)(Eigen::all, order);
        Eigen::VectorXf wanted;
        for (Index end = count; end > 0; end -= columnsAtOnce) {
            const Index start = std::max<Index>(end - columnsAtOnce, 0);
            const MatrixXf owed = errors.rightCols(count - end) * feedback.block(end, start, count - end, end - start);
            for (Index column = end - 1; column >= start; --column) {
                const Index later = end - column - 1;
                wanted = errors.col(column) + owed.col(column - start);
                wanted.noalias() +=
                    errors.middleCols(column + 1, later) * feedback.col(column).segment(column + 1, later);
                for (Index row = 0; row < wanted.size(); ++row)
                    errors(row, column) -= store(row, first + order[static_cast<std::size_t>(column)], wanted[row]);
            }
        }
        return true;
    }

    void roundToNearest(Index first, Index count)
    {
        for (Index row = 0; row < m_weights.rows(); ++row) {
            for (Index column = first; column < first + count; ++column)
                store(row, column, m_weights(row, column));
        }
    }

    std::vector<std::int8_t> steps() && { return std::move(m_steps); }

private:
    /// Returns the number that the step stands for.
    float store(Index row, Index column, float number)
    {
        const float scale = m_scales(row, m_scales.cols() == 1 ? 0 : column / (m_depth / m_scales.cols()));
        const float exact = std::clamp(std::isnan(number) ? 0 : number / scale, static_cast<float>(m_problem.lowest),
                                       static_cast<float>(m_problem.highest));
        const auto step = static_cast<std::int8_t>(exact + std::copysign(0.5F, exact));
        m_steps[static_cast<std::size_t>(row * m_depth + column)] = step;
        return static_cast<float>(step) * scale;
    }

    const RoundingProblem& m_problem;
    Index m_depth;
    Eigen::Map<const RowMatrix> m_weights;
    Eigen::Map<const RowMatrix> m_scales;
    std::vector<std::int8_t> m_steps;
};

} // namespace

std::vector<std::int8_t> compensatedSteps(const RoundingProblem& problem, const std::stop_token& stop)
{
    ColumnRounder rounder(problem);
    const std::size_t parts = (problem.depth + problem.reach - 1) / problem.reach;
    for (std::size_t part = 0; part < parts; ++part) {
        throwIfCancelled(stop);
        const auto first = static_cast<Index>(problem.depth * part / parts);
        const auto count = static_cast<Index>(problem.depth * (part + 1) / parts) - first;
        if (problem.inputs.size() < 2 * problem.depth || !rounder.compensate(first, count))
            rounder.roundToNearest(first, count);
    }
    return std::move(rounder).steps();
}

} // namespace graft::quantize
