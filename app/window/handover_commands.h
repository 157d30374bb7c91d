#pragma once

#include "app/window/diff_presenter.h"
#include "app/window/file_commands.h"
#include "views/scene/picture.h"

namespace graft {

enum class PictureScope : std::uint8_t { WholeGraph, View, Selection, BothSides };

/// What the user shows to others: pictures, in a file or on the clipboard, and the report.
class HandoverCommands : public QObject {
    Q_OBJECT

public:
    HandoverCommands(Document& document, SceneSource& scenes, Checks& checks, FileCommands& files,
                     const DiffPresenter& diff, const ChangeList& changes);

    bool canPicture(PictureScope scope, const Canvas& canvas) const;
    void exportPicture(PictureScope scope, const Canvas& canvas);
    void copyPicture(PictureScope scope, const Canvas& canvas);
    void exportReport();

private:
    /// It may have to lay ops out, so it runs in the background.
    using PictureMaker = std::function<Picture(const std::stop_token&)>;

    PictureMaker makerOf(PictureScope scope, const Canvas& canvas) const;

    Document& m_document;
    SceneSource& m_scenes;
    Checks& m_checks;
    FileCommands& m_files;
    const DiffPresenter& m_diff;
    const ChangeList& m_changes;
    JobLane m_copying{m_document.jobs()};
};

} // namespace graft
