#pragma once

#include <QString>

#include <QStringList>
#include <string_view>

namespace graft {

struct ModelSize;
struct Price;

/// Text from a model, made safe to show on one line: bytes that are not UTF-8, control characters and marks that
/// reorder text all become U+FFFD.
QString shown(std::string_view text);

QStringList allShown(const std::vector<std::string>& texts);
/// Each text after a space.
QString afterSpaces(const std::vector<std::string>& texts);
/// A cause, with a capital and a full stop.
QString sentence(std::string_view cause);
QString sentence(const std::exception& error);

/// Qt takes any tooltip that looks like HTML for HTML, so every one goes through here.
QString plainTooltip(const QString& text);

/// "−3 ops, +1.2 kB".
QString gainText(const ModelSize& before, const ModelSize& after);
/// Likewise, and with the runtime that it needs if that is another.
QString priceText(const Price& price);

} // namespace graft
