#include "views/dialogs/notation_edit.h"

#include "core/graph/names.h"
#include "core/notation/expression.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QRegularExpression>
#include <QStringListModel>
#include <QTextBlock>

namespace graft {

NotationEdit::NotationEdit(bool isOneLine)
    : m_isOneLine(isOneLine), m_offers(new QStringListModel(this)), m_completer(new QCompleter(m_offers, this))
{
    setProperty("role", "code");
    setTabChangesFocus(true);
    if (isOneLine)
        setFixedHeight(62);
    m_completer->setWidget(this);
    m_completer->popup()->setProperty("role", "code");
    m_completer->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
    connect(m_completer, qOverload<const QString&>(&QCompleter::activated), this, [this](const QString& word) {
        QTextCursor cursor = wordBeforeCursor();
        cursor.insertText(word);
        setTextCursor(cursor);
    });
}

void NotationEdit::completeFrom(std::shared_ptr<const Graph> graph, bool tensors)
{
    m_words.clear();
    QStringList settings;
    for (const OpForm& form : graph->dialect().opForms()) {
        m_words.append(shown(form.op + "("));
        for (const std::string& setting : form.settings)
            settings.append(shown(setting + "="));
    }
    m_words += settings;
    m_words.removeDuplicates();
    m_tensors = tensors ? std::move(graph) : nullptr;
}

void NotationEdit::markError(std::optional<std::size_t> position, int line)
{
    if (!position)
        return setExtraSelections({});
    const QTextBlock block = document()->findBlockByNumber(line);
    const auto column = QString::fromUtf8(block.text().toUtf8().left(static_cast<qsizetype>(*position))).size();
    QTextEdit::ExtraSelection mark{QTextCursor(block)};
    // What is missing at the end is marked at the last character.
    mark.cursor.setPosition(block.position() + std::max(std::min(static_cast<int>(column), block.length() - 2), 0));
    mark.cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
    mark.cursor.movePosition(QTextCursor::EndOfWord, QTextCursor::KeepAnchor);
    mark.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    mark.format.setUnderlineColor(currentTheme().removed);
    mark.format.setBackground(withAlpha(currentTheme().removed, 45));
    setExtraSelections({mark});
}

QTextCursor NotationEdit::wordBeforeCursor() const
{
    static const QRegularExpression word(R"("?[\w/.]*$)");
    QTextCursor cursor = textCursor();
    const auto length = word.match(cursor.block().text().left(cursor.positionInBlock())).capturedLength();
    cursor.setPosition(cursor.position() - static_cast<int>(length), QTextCursor::KeepAnchor);
    return cursor;
}

void NotationEdit::offerCompletions()
{
    constexpr qsizetype mostOffers = 40;
    const QString typed = wordBeforeCursor().selectedText().remove('"');
    if (typed.size() < 2 || !typed.front().isLetter())
        return m_completer->popup()->hide();
    QStringList offers;
    std::ranges::copy_if(m_words, std::back_inserter(offers),
                         [&](const QString& word) { return word.startsWith(typed, Qt::CaseInsensitive); });
    const std::string part = lowerCase(typed.toStdString());
    for (const ValueId id : m_tensors ? m_tensors->values() : std::vector<ValueId>()) {
        const std::string& name = m_tensors->value(id).name;
        if (offers.size() < mostOffers && lowerCase(name).find(part) != std::string::npos)
            offers.append(shown(notation::printName(name)));
    }
    if (offers.isEmpty() || offers == QStringList{typed})
        return m_completer->popup()->hide();
    m_offers->setStringList(offers);
    QRect place = cursorRect().translated(viewport()->pos());
    place.setWidth(std::min(m_completer->popup()->sizeHintForColumn(0) + 30, 600));
    m_completer->complete(place);
    m_completer->popup()->setCurrentIndex(m_completer->completionModel()->index(0, 0));
}

void NotationEdit::keyPressEvent(QKeyEvent* event)
{
    const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    const bool isOffering = m_completer->popup()->isVisible();
    if ((isEnter && (m_isOneLine || isOffering)) ||
        (isOffering && (event->key() == Qt::Key_Tab || event->key() == Qt::Key_Escape)))
        return event->ignore();
    QPlainTextEdit::keyPressEvent(event);
    if (!event->text().isEmpty())
        offerCompletions();
    else if (event->key() != Qt::Key_Shift)
        m_completer->popup()->hide();
}

} // namespace graft
