#include "views/panels/welcome_page.h"

#include "resources/sample.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QLabel>
#include <QPushButton>

namespace graft {
namespace {

/// A button with a title and a text that wraps. Enter presses it, as it would a link.
class Card : public QPushButton {
public:
    Card(const char* role, const QString& title, const QString& text)
    {
        setProperty("role", role);
        setObjectName(title);
        setAccessibleName(title);
        setCursor(Qt::PointingHandCursor);
        setAutoDefault(true);
        QLabel* heading = plainLabel("strong", title);
        heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        m_text = plainLabel("muted", text);
        m_text->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(12, 6, 12, 6);
        column->setSpacing(2);
        column->addWidget(heading);
        column->addWidget(m_text);
    }

    void wrap()
    {
        layout()->setContentsMargins(14, 11, 14, 12);
        m_text->setWordWrap(true);
        QSizePolicy policy(QSizePolicy::Preferred, QSizePolicy::Preferred);
        policy.setHeightForWidth(true);
        setSizePolicy(policy);
    }

    QSize sizeHint() const override { return layout()->sizeHint(); }
    QSize minimumSizeHint() const override { return layout()->minimumSize(); }

private:
    QLabel* m_text;
};

QLabel* sectionLabel(const QString& text)
{
    return plainLabel("section", text.toUpper());
}

} // namespace

WelcomePage::WelcomePage() : m_recent(new QWidget)
{
    auto* logo = new QLabel;
    logo->setPixmap(QIcon(":/icons/graft.svg").pixmap(44, 44));
    auto* name = new QHBoxLayout;
    name->setSpacing(14);
    name->addWidget(logo);
    name->addWidget(plainLabel("banner", "Graft"), 1);
    QLabel* purpose = plainLabel(
        "lead", tr("Graft rings each match: a place in a model that a rule can make smaller, faster or "
                   "fit for your device. You apply it, see the diff, and the real runtime checks the result."));
    purpose->setWordWrap(true);

    auto* open = new QPushButton(tr("Open a Model…"));
    open->setProperty("role", "primary");
    open->setAutoDefault(true);
    connect(open, &QPushButton::clicked, this, &WelcomePage::openRequested);
    QLabel* drop =
        plainLabel("muted", tr("Or drop a .tflite or ONNX model, or a frozen TensorFlow graph, on this window."));
    drop->setWordWrap(true);
    (new QVBoxLayout(m_recent))->setContentsMargins({});
    m_recent->layout()->setSpacing(0);
    auto* own = new QVBoxLayout;
    own->setSpacing(10);
    own->addWidget(sectionLabel(tr("Your models")));
    own->addWidget(open, 0, Qt::AlignLeft);
    own->addWidget(drop);
    own->addWidget(m_recent);
    own->addStretch();

    auto* columns = new QHBoxLayout;
    columns->setSpacing(48);
    columns->addLayout(own, 4);
    columns->addLayout(makeSamples(), 5);
    auto* sheet = new QWidget;
    sheet->setMaximumWidth(880);
    auto* column = new QVBoxLayout(sheet);
    column->setSpacing(12);
    column->addStretch(1);
    column->addLayout(name);
    column->addWidget(purpose);
    column->addSpacing(16);
    column->addLayout(columns);
    column->addStretch(2);

    auto* page = new QWidget;
    auto* centred = new QHBoxLayout(page);
    centred->addStretch();
    centred->addWidget(sheet, 100);
    centred->addStretch();
    setWidget(page);
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setObjectName("Welcome");
    setFocusProxy(open);
}

QBoxLayout* WelcomePage::makeSamples()
{
    auto* column = new QVBoxLayout;
    column->setSpacing(10);
    column->addWidget(sectionLabel(tr("Try a sample")));
    for (std::size_t index = 0; index < sampleModels().size(); ++index) {
        auto* card = new Card("card", shown(sampleModels()[index].title), shown(sampleModels()[index].story));
        card->wrap();
        connect(card, &QPushButton::clicked, this, [this, index] { Q_EMIT sampleChosen(index); });
        column->addWidget(card);
    }
    column->addStretch();
    return column;
}

void WelcomePage::setRecentFiles(const QStringList& paths)
{
    constexpr qsizetype mostShown = 6;
    // One of them may be sending its signal.
    for (QWidget* old : m_recent->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        old->hide();
        old->deleteLater();
    }
    for (const QString& path : paths.mid(0, mostShown)) {
        const QFileInfo file(path);
        const QString folder = fontMetrics().elidedText(shown(file.path().toStdString()), Qt::ElideLeft, 320);
        auto* row = new Card("row", shown(file.fileName().toStdString()), folder);
        row->setToolTip(plainTooltip(shown(path.toStdString())));
        connect(row, &QPushButton::clicked, this, [this, path] { Q_EMIT fileChosen(path); });
        m_recent->layout()->addWidget(row);
    }
}

} // namespace graft
