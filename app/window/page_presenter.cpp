#include "app/window/page_presenter.h"

#include "views/panels/inspector.h"
#include "views/scene/text.h"

namespace graft {

PagePresenter::PagePresenter(Document& document, Inspector& inspector) : m_document(document), m_inspector(inspector)
{
    const auto forget = [this] { m_subject = {}; };
    // Not every step changes a graph, and an old model should not be kept.
    QObject::connect(&document, &Document::changed, &m_counting, forget);
    for (const auto signal : {&JobLane::failed, &JobLane::cancelled}) {
        QObject::connect(&m_counting, signal, &m_counting, [this, forget] {
            forget();
            m_inspector.completePage({m_page.title, Inspector::tr("Not counted. Select it again to count.")});
        });
    }
}

void PagePresenter::show(const Model& model, const Location& location)
{
    const Graph& graph = model.graph(location.graph);
    if (graph.has(location.target.node) || graph.has(location.target.value))
        return m_inspector.setPage(describe(model, m_document.name(), location));
    showSum({model.graphs, nullptr, {location.graph}}, m_document.name(),
            [model, name = m_document.name(), location] { return describe(model, name, location); });
}

void PagePresenter::show(const std::shared_ptr<const Structure>& structure, std::size_t graph, const Group& group)
{
    showSum({structure->model.graphs, structure, {graph, {.group = group.id}}}, shown(group.title()),
            [structure, graph, &group] { return describe(*structure, graph, group); });
}

void PagePresenter::showSum(Subject subject, const QString& title, const std::function<InspectorPage()>& sum)
{
    // About the time of a frame.
    constexpr std::size_t mostOpsAtOnce = 20'000;
    std::size_t ops = 0;
    for (const auto& graph : subject.graphs)
        ops += graph->order().size();
    if (ops <= mostOpsAtOnce)
        return m_inspector.setPage(sum());
    if (subject != m_subject) {
        m_subject = std::move(subject);
        m_page = {.title = title, .subtitle = Inspector::tr("Counting…"), .isPending = true};
        m_counting.start(
            Inspector::tr("Counting"), [sum](const std::stop_token&) { return sum(); },
            [this](InspectorPage page) {
                m_page = std::move(page);
                m_inspector.completePage(m_page);
            });
    }
    m_inspector.setPage(m_page);
}

} // namespace graft
