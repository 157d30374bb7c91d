#pragma once

#include "core/data/sample_format.h"

class QComboBox;
class QLineEdit;
class QString;

namespace graft {

class FormDialog;

/// The rows of a form that say how samples become numbers. No value range is chosen unless the user has chosen one.
class SampleFormatFields {
public:
    /// The rows about channels are left out for a model that takes no pictures.
    SampleFormatFields(FormDialog& form, const SampleFormat& format, const Model& model);

    /// Throws `Error` for text that makes no sense.
    SampleFormat chosen() const;
    /// Shows why the form is back, and goes to the row that is likely to need the answer.
    void ask(const QString& question) const;

private:
    FormDialog& m_form;
    QComboBox* m_range;
    QLineEdit* m_means = nullptr;
    QLineEdit* m_deviations = nullptr;
    QComboBox* m_order = nullptr;
    QComboBox* m_rawType = nullptr;
};

} // namespace graft
