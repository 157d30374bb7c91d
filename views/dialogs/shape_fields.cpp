#include "views/dialogs/shape_fields.h"

#include "views/scene/text.h"

#include <QLineEdit>

namespace graft {

QLineEdit* addShapeField(FormDialog& form, const std::string& tensorName, const Shape& shape)
{
    const QString sizes = shape.empty() ? QString() : shown(shapeText(shape)).replace("×", ", ");
    QString label = form.fontMetrics().elidedText(shown(tensorName), Qt::ElideMiddle, 220);
    QLineEdit* field = form.addText(label.replace('&', "&&").replace('<', "‹"), sizes);
    field->setPlaceholderText(sizes);
    return field;
}

} // namespace graft
