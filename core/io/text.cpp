#include "core/io/text.h"

#include <QStringDecoder>

namespace graft {

Buffer withoutByteOrderMark(const Buffer& file)
{
    const QByteArrayView bytes(file.data(), std::ssize(file));
    const auto encoding = QStringConverter::encodingForData(bytes);
    if (!encoding)
        return file;
    if (encoding == QStringConverter::Utf8)
        return file.slice(3, file.size() - 3);
    return Buffer::ofText(QString(QStringDecoder(*encoding).decode(bytes)).toStdString());
}

} // namespace graft
