#include "core/formats/tflite/quantize/search.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/graph/lists.h"

#include <cmath>

namespace graft::quantize {
namespace {

constexpr std::string_view neededReason = "the outputs need it so";
constexpr int prunings = 8;

class MixSearch {
public:
    MixSearch(const Model& floats, const Mix& start, const std::function<MixOutcome(const Mix&)>& attempt,
              const Progress& progress)
        : m_floats(floats), m_attempt(attempt), m_progress(progress), m_start(start), m_mix(start), m_best(tried(start))
    {
    }

    MixOutcome run() &&
    {
        const double first = m_best.shortfall;
        double share = 0;
        for (MixOutcome last = m_best; last.shortfall > 0 && raiseWorst(last);) {
            last = tried(m_mix);
            if (last.shortfall < m_best.shortfall)
                m_best = last;
            // It never goes back, and moves on a little even where a round gains nothing.
            share = std::max(share + (1 - share) / 20, std::min(1.0, 1 - m_best.shortfall / first));
            tell(0.6 * share);
        }
        if (m_best.shortfall <= 0)
            prune();
        m_best.report.mixes = std::move(m_tried);
        return std::move(m_best);
    }

private:
    struct Raise {
        std::size_t graph = 0;
        NodeId node = noNode;
        double price = 0;
    };

    MixOutcome tried(const Mix& mix)
    {
        MixOutcome outcome = m_attempt(mix);
        m_tried.push_back(outcome.figures);
        return outcome;
    }

    void tell(double share) const
    {
        if (m_progress)
            m_progress(std::lround(1000 * share), 1000);
    }

    /// XNNPACK has no int16 kernels, so float is faster there, and is taken wherever it adds few bytes.
    bool raise(const OpReport& op, const Options& options)
    {
        constexpr double fewBytes = 0.02;
        const bool prefersWide =
            options.isStrict || options.target == "micro" || options.mode == Mode::Int4 || op.addedBytes > fewBytes;
        const bool hasWide = options.mode == Mode::Int8 || options.mode == Mode::Int4;
        if (!(hasWide && prefersWide && m_mix.wide[op.graph].insert(op.node).second) &&
            (options.isStrict || !m_mix.inFloat[op.graph].emplace(op.node, neededReason).second))
            return false;
        m_raised.push_back({op.graph, op.node, op.price});
        return true;
    }

    /// Whether there was any op left to raise.
    bool raiseWorst(const MixOutcome& last)
    {
        const Report& report = last.report;
        std::vector<const OpReport*> ops = report.worst(report.ops.size());
        double noise = 0;
        for (const OpReport* op : ops)
            noise += op->outputNoise.value();
        // The ranking is an estimate, so it is trusted for a part of the way, and then made anew. After many rounds the
        // steps grow, which bounds their number.
        double wanted = noise * std::min(0.3, 0.7 * (1 - std::pow(10, -last.shortfall / 10)));
        const std::size_t fewest = 1 + m_raised.size() / 8 + (m_tried.size() > 30 ? m_raised.size() / 2 : 0);
        for (const OpReport& op : report.ops) {
            if (op.whyFloat.empty() && !op.outputNoise)
                ops.push_back(&op);
        }
        std::size_t count = 0;
        for (auto op = ops.begin(); op != ops.end() && (wanted > 0 || count < fewest); ++op) {
            if (raise(**op, report.options)) {
                wanted -= (*op)->outputNoise.value_or(0);
                ++count;
            }
        }
        for (const OpReport* op : count > 0 && report.options.needsRanges() ? ops : std::vector<const OpReport*>()) {
            if (liesBetweenRaised(*op, m_mix))
                raise(*op, report.options);
        }
        return count > 0;
    }

    /// Such an op would need a conversion on each side, and saves next to nothing.
    bool liesBetweenRaised(const OpReport& op, const Mix& mix) const
    {
        const auto isRaised = [&](NodeId id) {
            return mix.inFloat[op.graph].contains(id) || mix.wide[op.graph].contains(id);
        };
        constexpr double fewBytes = 0.005;
        const Graph& graph = m_floats.graph(op.graph);
        std::vector<NodeId> around;
        for (const ValueId input : graph.node(op.node).inputs) {
            if (isActivation(graph, input) && graph.producer(input) != noNode)
                around.push_back(graph.producer(input));
        }
        for (const ValueId output : graph.node(op.node).outputs)
            append(around, graph.readers(output));
        return op.addedBytes < fewBytes && !isRaised(op.node) && !around.empty() &&
               std::ranges::all_of(around, isRaised);
    }

    void prune()
    {
        std::ranges::stable_sort(m_raised, std::greater(), &Raise::price);
        std::set<std::pair<std::size_t, NodeId>> seen;
        for (const auto& [index, id, price] : m_raised) {
            if (m_raised.size() == 1 || std::ssize(seen) == prunings || !seen.emplace(index, id).second)
                continue;
            Mix leaner = m_mix;
            if (leaner.inFloat[index].erase(id) == 0 && !m_start.wide[index].contains(id))
                leaner.wide[index].erase(id);
            const OpReport* op = m_best.report.on(index, id);
            if (op && m_best.report.options.needsRanges() && liesBetweenRaised(*op, leaner))
                continue;
            if (MixOutcome outcome = tried(leaner); outcome.shortfall <= 0) {
                m_mix = std::move(leaner);
                m_best = std::move(outcome);
            }
            tell(0.6 + 0.4 * static_cast<double>(seen.size()) / prunings);
        }
    }

    const Model& m_floats;
    const std::function<MixOutcome(const Mix&)>& m_attempt;
    const Progress& m_progress;
    const Mix& m_start;
    Mix m_mix;
    std::vector<Raise> m_raised;
    std::vector<TriedMix> m_tried;
    MixOutcome m_best;
};

} // namespace

MixOutcome cheapestMix(const Model& floats, const Mix& start, const std::function<MixOutcome(const Mix&)>& attempt,
                       const Progress& progress)
{
    return MixSearch(floats, start, attempt, progress).run();
}

} // namespace graft::quantize
