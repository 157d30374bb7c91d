#pragma once

#include "views/scene/scene.h"

#include <QFrame>

namespace graft {

class Canvas;

/// The frames around the selection, or around the middle of the view. A click on one closes what is open inside it.
class Breadcrumb : public QFrame {
    Q_OBJECT

public:
    explicit Breadcrumb(Canvas& canvas);

Q_SIGNALS:
    /// The scene is of a subgraph, and the user wants the op that runs it.
    void callerChosen(const graft::Location& location);

private:
    void follow();
    void addCrumb(const QString& text, const std::function<void()>& take);

    Canvas& m_canvas;
    const Scene* m_scene = nullptr;
    std::vector<std::size_t> m_path;
};

} // namespace graft
