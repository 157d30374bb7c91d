#pragma once

#include "app/window/document.h"
#include "views/panels/inspector_pages.h"

namespace graft {

class Inspector;

/// Fills the inspector. A page that sums up many ops is made in the background, and kept until another is needed.
class PagePresenter {
public:
    PagePresenter(Document& document, Inspector& inspector);

    /// An op or a tensor, or else the summary of the model.
    void show(const Model& model, const Location& location);
    void show(const std::shared_ptr<const Structure>& structure, std::size_t graph, const Group& group);

private:
    struct Subject {
        std::vector<std::shared_ptr<const Graph>> graphs;
        /// Null for the summary of the model.
        std::shared_ptr<const Structure> structure;
        Location location;

        bool operator==(const Subject&) const = default;
    };

    void showSum(Subject subject, const QString& title, const std::function<InspectorPage()>& sum);

    Document& m_document;
    Inspector& m_inspector;
    Subject m_subject;
    InspectorPage m_page;
    JobLane m_counting{m_document.jobs()};
};

} // namespace graft
