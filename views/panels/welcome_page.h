#pragma once

#include <QScrollArea>

class QBoxLayout;

namespace graft {

/// What an empty tab shows: ways to open a model, the recent ones, and the samples.
class WelcomePage : public QScrollArea {
    Q_OBJECT

public:
    WelcomePage();

    void setRecentFiles(const QStringList& paths);

Q_SIGNALS:
    void openRequested();
    void fileChosen(const QString& path);
    /// An index into `sampleModels()`.
    void sampleChosen(std::size_t index);

private:
    QBoxLayout* makeSamples();

    QWidget* m_recent;
};

} // namespace graft
