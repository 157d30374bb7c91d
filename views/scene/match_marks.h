#pragma once

#include "core/session/survey.h"
#include "views/scene/overlay.h"

#include <span>

namespace graft {

/// Marks the matches of one survey on any scene of its model. It notes where they lie, so that those deep inside a
/// closed group need no second look.
class MatchMarker {
public:
    explicit MatchMarker(std::shared_ptr<const Survey> survey);

    /// A rule that is optional, or skipped, is marked only while it is `chosenRule`.
    Marks marksOn(const Scene& scene, const Site* chosen = nullptr, const Rule* chosenRule = nullptr,
                  const RuleList& skipped = {});

private:
    /// A few matches that follow each other, of one rule in one graph.
    struct Run {
        std::span<const FoundMatch> matches;
        /// The one that the fields below are for.
        std::shared_ptr<const Outline> outline;
        /// The earliest and the latest of their ops.
        NodeId first = noNode;
        NodeId last = noNode;
        bool isLatent = false;
    };

    /// The closed group that holds the whole run, or `noBox`.
    static std::size_t groupAround(Run& run, const Scene& scene);

    std::shared_ptr<const Survey> m_survey;
    std::vector<Run> m_runs;
};

} // namespace graft
