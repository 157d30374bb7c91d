#pragma once

#include "core/edits/surgery.h"
#include "views/dialogs/form_dialog.h"
#include "views/job_lane.h"

namespace graft {

class NotationEdit;

/// Asks for an expression, offers the ops that there are, and shows what it would give.
class ExpressionDialog : public FormDialog {
    Q_OBJECT

public:
    /// The expression of `insertion` is the text to start with. It is tried in the `lane`.
    ExpressionDialog(QWidget& parent, const QString& title, const QString& explanation, const QString& verb,
                     Model model, edits::Insertion insertion, JobLane& lane);

    /// Throws `Error` if it is known not to fit.
    std::string expression() const;
    /// Only this op gets the result; with `noNode`, all readers do.
    void setReader(NodeId reader);

private:
    void addOpList();
    void tryOut();

    Model m_model;
    edits::Insertion m_insertion;
    JobLane& m_lane;
    NotationEdit* m_text;
    QLabel* m_result;
    std::string m_misfit;
};

} // namespace graft
