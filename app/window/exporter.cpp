#include "app/window/exporter.h"

#include "app/window/messages.h"
#include "views/scene/text.h"

#include <QPushButton>

namespace graft {

struct Exporter::Export {
    Session session;
    std::filesystem::path path;
    Document::Continuation then;
    Checks::WholeCheck runCheck;
    /// Empty until it has run, and for a model with no steps.
    std::optional<Checks::Result> check;
    std::optional<SavedModel> saved;

    QString fileName() const { return shown(path.filename().string()); }
};

QString earlierStepText(const Session& session)
{
    const int last = session.stepCount() - 1;
    if (session.currentIndex() == last)
        return {};
    return session.currentIndex() == 0 ? Exporter::tr("the original, with no steps")
                                       : Exporter::tr("step %1 of %2").arg(session.currentIndex()).arg(last);
}

Exporter::Exporter(QWidget& window, Document& document, Checks& checks)
    : m_window(window), m_document(document), m_checks(checks)
{
    connect(&m_lane, &JobLane::failed, this, &Exporter::failed);
    connect(&m_lane, &JobLane::failed, this, &Exporter::abandoned);
    connect(&m_lane, &JobLane::cancelled, this, &Exporter::abandoned);
}

void Exporter::start(const std::filesystem::path& path, const Document::Continuation& then)
{
    enqueue({m_document.session(), path, then, m_checks.wholeCheck()});
}

void Exporter::enqueue(const Export& job)
{
    const auto work = [job, &runtime = m_checks.runtime()](const std::stop_token& stop) {
        Export done = job;
        // The conversion is for the file alone, so the history stays as the user left it.
        Session written = job.session;
        if (needsConversion(written.model(), job.path))
            written.add(commands::convertToTflite(), {runtime, stop});
        if (!job.check && written.currentIndex() > 0) {
            done.check = job.runCheck(written, stop);
            if (done.check->verdict.status == Verdict::Status::Failed)
                return done;
        }
        done.saved = saveModel(written.model(), job.path, stop);
        if (written.currentIndex() > job.session.currentIndex())
            append(done.saved->warnings, written.step(written.currentIndex())->warnings);
        return done;
    };
    m_lane.start(tr("Exporting %1").arg(job.fileName()), work,
                 [this](const Export& done) { done.saved ? finish(done) : askDespiteFailure(done); });
}

void Exporter::finish(const Export& job)
{
    m_document.markExported(job.session.step(job.session.currentIndex()), job.path);
    const QString step = earlierStepText(job.session);
    QString text = step.isEmpty() ? tr("Exported %1.").arg(job.fileName())
                                  : tr("Exported %1, which is %2.").arg(job.fileName(), step);
    QStringList warnings;
    if (job.check) {
        text += tr(" Whole model: %1.").arg(shown(verdictText(job.check->verdict))) + job.check->caveats;
        warnings = job.check->warnings;
    }
    Q_EMIT noticed(text);
    std::ranges::transform(job.saved->warnings, std::back_inserter(warnings), shown);
    const auto proceed = [then = job.then] {
        if (then)
            then();
    };
    if (warnings.isEmpty())
        return proceed();
    ++m_openQuestions;
    QMessageBox* box = makeMessage(m_window, QMessageBox::Information, text, warnings.join('\n'));
    connect(box, &QDialog::finished, this, [this, proceed] {
        --m_openQuestions;
        proceed();
    });
    box->open();
}

void Exporter::askDespiteFailure(const Export& job)
{
    QMessageBox* box =
        makeMessage(m_window, QMessageBox::Warning, tr("The model no longer computes what the original does."),
                    tr("The check failed: %1.").arg(shown(job.check->verdict.reason)));
    box->setStandardButtons(QMessageBox::Save | QMessageBox::Cancel);
    box->setDefaultButton(QMessageBox::Cancel);
    box->button(QMessageBox::Save)->setText(tr("&Export Anyway"));
    ++m_openQuestions;
    connect(box, &QDialog::finished, this, [this, job](int answer) {
        --m_openQuestions;
        if (answer == QMessageBox::Save)
            return enqueue(job);
        Q_EMIT noticed(tr("%1 was not written.").arg(job.fileName()));
        Q_EMIT abandoned();
    });
    box->open();
}

} // namespace graft
