#pragma once

#include "core/graph/graph.h"

#include <QPlainTextEdit>

class QCompleter;
class QStringListModel;

namespace graft {

/// For typing expressions or rules. It completes the word at the cursor, and underlines an error.
class NotationEdit : public QPlainTextEdit {
    Q_OBJECT

public:
    /// In one line, Enter is left to the dialog.
    explicit NotationEdit(bool isOneLine);

    /// Offers its ops and their attributes, and with `tensors` their names too.
    void completeFrom(std::shared_ptr<const Graph> graph, bool tensors);
    /// Underlines the word at a byte of a line. Empty for no error.
    void markError(std::optional<std::size_t> position, int line = 0);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QTextCursor wordBeforeCursor() const;
    void offerCompletions();

    bool m_isOneLine;
    std::shared_ptr<const Graph> m_tensors;
    QStringList m_words;
    QStringListModel* m_offers;
    QCompleter* m_completer;
};

} // namespace graft
