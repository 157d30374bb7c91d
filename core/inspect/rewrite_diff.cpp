#include "core/inspect/rewrite_diff.h"

#include "core/graph/print.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

namespace graft {
namespace {

struct Author {
    const Rule* rule;
    const Application* application;
};

/// Which match is answerable for each node that some passes changed.
class Authors {
public:
    explicit Authors(std::span<const Pass> passes)
    {
        // Backwards, so that the last word on a node counts, and an opener finds the match that it served.
        for (const Pass& pass : passes | std::views::reverse) {
            for (const Application& application : pass.applications | std::views::reverse)
                add(pass, application);
        }
    }

    const Author* of(std::size_t graph, NodeId id) const
    {
        for (const auto* table : {&m_changed, &m_touched}) {
            if (const auto found = table->find({graph, id}); found != table->end())
                return &found->second;
        }
        return nullptr;
    }

private:
    void add(const Pass& pass, const Application& application)
    {
        Author author{pass.rule, &application};
        for (const NodeId id : pass.isOpener ? application.touched : std::vector<NodeId>()) {
            if (const auto served = m_changed.find({pass.graph, id}); served != m_changed.end())
                author = served->second;
        }
        for (const NodeId id : application.changed)
            m_changed.try_emplace({pass.graph, id}, author);
        for (const NodeId id : application.touched)
            m_touched.try_emplace({pass.graph, id}, author);
    }

    std::map<std::pair<std::size_t, NodeId>, Author> m_changed;
    std::map<std::pair<std::size_t, NodeId>, Author> m_touched;
};

} // namespace

std::string_view nameOf(ChangeKind kind)
{
    constexpr std::array names{"removed", "added", "changed"};
    return names.at(static_cast<std::size_t>(kind));
}

const Graph& graphWith(const NodeChange& change, const Model& before, const Model& after)
{
    return (change.kind == ChangeKind::Removed ? before : after).graph(change.graph);
}

std::string fieldText(const FieldChange& field)
{
    if (field.before.empty() || field.after.empty())
        return field.before.empty() ? shortened(field.after) : "was " + shortened(field.before);
    // The difference may lie in the part that would be left out.
    const bool isHidden = shortened(field.before) == shortened(field.after);
    return isHidden ? fmt::format("{} → {}", field.before, field.after)
                    : fmt::format("{} → {}", shortened(field.before), shortened(field.after));
}

std::string totalsText(const std::vector<NodeChange>& changes)
{
    const auto count = [&](ChangeKind kind) {
        return std::ranges::count_if(
            changes, [&](const NodeChange& change) { return change.kind == kind && change.node != noNode; });
    };
    return fmt::format("Ops: {} removed, {} added, {} changed.", count(ChangeKind::Removed), count(ChangeKind::Added),
                       count(ChangeKind::Changed));
}

std::vector<ChangeGroup> groupChanges(const Model& before, const Model& after, const std::vector<NodeChange>& changes,
                                      std::span<const Pass> passes)
{
    const Authors authors(passes);
    std::map<const Application*, std::size_t> numbers;
    std::vector<ChangeGroup> groups;
    for (std::size_t index = 0; index < changes.size(); ++index) {
        const NodeChange& change = changes[index];
        if (change.node == noNode) {
            groups.push_back({.summary = "changed the model", .changes = {index}});
        } else if (const Author* author = authors.of(change.graph, change.node)) {
            const auto [number, isNew] = numbers.try_emplace(author->application, groups.size());
            if (isNew)
                groups.push_back(
                    {author->rule, author->application->summary, author->application->place, change.graph});
            groups[number->second].changes.push_back(index);
        } else {
            const Graph& graph = graphWith(change, before, after);
            groups.push_back({nullptr,
                              fmt::format("{} {}", nameOf(change.kind), graph.node(change.node).op),
                              labelOf(graph, change.node),
                              change.graph,
                              {index}});
        }
    }
    return groups;
}

} // namespace graft
