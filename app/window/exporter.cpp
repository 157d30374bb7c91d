#include "app/window/exporter.h"

#include "views/dialogs/messages.h"
#include "views/scene/text.h"

#include <QPushButton>

namespace graft {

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
    connect(&m_lane, &JobLane::failed, &document, &Document::failed);
    connect(&m_lane, &JobLane::failed, this, &Exporter::abandoned);
    connect(&m_lane, &JobLane::cancelled, this, &Exporter::abandoned);
}

void Exporter::start(const std::filesystem::path& path, const Document::Continuation& then)
{
    enqueue({m_document.session(), path, then});
}

void Exporter::startPart(const std::filesystem::path& path, const Command& cut)
{
    enqueue({.session = m_document.session(), .path = path, .cut = cut});
}

void Exporter::enqueue(const Request& job)
{
    // A conversion is for the file alone, so it is made on a copy of the session.
    const auto work = [job, context = m_checks.context(),
                       check = CheckOptions{m_checks.verdicts()}](const std::stop_token& stop) {
        Session session = job.session;
        if (job.cut)
            session.add(*job.cut, context.stoppedBy(stop));
        Export made = stageExport(session, job.path, context.stoppedBy(stop),
                                  job.overruled ? std::nullopt : std::optional(check));
        std::ranges::for_each(made.files, &PendingFile::commit);
        return made;
    };
    m_lane.start(tr("Exporting %1").arg(shown(job.path.filename().string())), work, [this, job](const Export& made) {
        made.saved ? finish(job, made) : askDespiteFailure(job, made.check.value());
    });
}

void Exporter::finish(const Request& job, const Export& made)
{
    if (!job.cut)
        m_document.markExported(job.session.step(job.session.currentIndex()), job.path);
    const QString step = earlierStepText(job.session);
    const QString name = shown(job.path.filename().string());
    QString text = step.isEmpty() ? tr("Exported %1.").arg(name) : tr("Exported %1, which is %2.").arg(name, step);
    if (const auto& check = made.check ? made.check : job.overruled)
        text += tr(" Whole model: %1.").arg(shown(verdictText(check->verdict))) + afterSpaces(check->caveats);
    Q_EMIT m_document.noticed(text);
    const QStringList warnings = allShown(messagesOf(made.saved->warnings));
    const auto proceed = [this, then = job.then] {
        --m_openQuestions;
        if (then)
            then();
        Q_EMIT m_document.jobs().changed();
    };
    ++m_openQuestions;
    if (warnings.isEmpty())
        return proceed();
    showMessage(m_window, QMessageBox::Information, text, warnings.join('\n'), {{QMessageBox::Ok, {}, proceed}});
}

void Exporter::askDespiteFailure(const Request& job, const ModelCheck& check)
{
    const auto giveUp = [this, job] {
        --m_openQuestions;
        Q_EMIT m_document.noticed(tr("%1 was not written.").arg(shown(job.path.filename().string())));
        Q_EMIT abandoned();
    };
    const auto insist = [this, job, check] {
        --m_openQuestions;
        enqueue({job.session, job.path, job.then, check, job.cut});
    };
    ++m_openQuestions;
    showMessage(m_window, QMessageBox::Warning, tr("The model no longer computes what the original does."),
                tr("The check failed: %1.").arg(shown(check.verdict.reason)),
                {{QMessageBox::Cancel, {}, giveUp}, {QMessageBox::Save, tr("&Export Anyway"), insist}});
}

} // namespace graft
