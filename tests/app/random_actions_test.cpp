#include "resources/sample.h"
#include "tests/support/support.h"
#include "tests/support/window_driver.h"

#include <QTemporaryDir>

#include <random>

using namespace graft;
using namespace graft::test;

/// A user who presses anything, and often does not wait for the window.
class RandomActionsTest : public QObject {
    Q_OBJECT

    static void dismissDialogs(WindowDriver& user, bool confirms)
    {
        for (QDialog* dialog : user.window.findChildren<QDialog*>()) {
            if (dialog->isVisible() && confirms && dynamic_cast<FormDialog*>(dialog))
                dialog->findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok)->click();
            if (const auto* box = qobject_cast<QMessageBox*>(dialog);
                box && box->isVisible() && box->checkBox() && confirms)
                box->button(QMessageBox::Discard)->click();
            if (dialog->isVisible())
                dialog->reject();
        }
    }

    static void act(WindowDriver& user, std::mt19937& random)
    {
        static const QStringList actions =
            QString(
                "nextMatch previousMatch applyMatch applyRule applyNext applyNext optimize undo undo undo redo "
                "showDiff nextChange previousChange zoomIn zoomOut fit redraw bypass makeInput makeOutput addOutput "
                "channelsLast rename setShape changeType setAttribute chooseEnds quantize showValues upstream "
                "downstream takeOut sideBySide leftToRight showNames find valuesReport costsReport problemsReport "
                "quantizationReport filesReport checkModel insert replace computeOutput findSimilar doEverywhere "
                "rulesReport")
                .split(' ');
        const auto below = [&](qsizetype count) { return static_cast<int>(random() % static_cast<unsigned>(count)); };
        Canvas& canvas = user.canvas();
        const int choice = below(20);
        if (choice == 0) {
            user.find<QAbstractButton>("Cancel work").click();
        } else if (choice < 3) {
            QTest::keyClick(&canvas, std::array{Qt::Key_Up, Qt::Key_Down, Qt::Key_Left, Qt::Key_Right}.at(below(4)));
        } else if (choice < 7 && canvas.scene()) {
            const QRectF box = canvas.scene()->boxes.at(below(std::ssize(canvas.scene()->boxes))).rect;
            QTest::mouseClick(&canvas, Qt::LeftButton, {}, canvas.toView(box.center()).toPoint());
        } else if (auto& action = user.find<QAction>(actions.at(below(actions.size()))); action.isEnabled()) {
            action.trigger();
        }
        QCoreApplication::processEvents();
        dismissDialogs(user, below(2) == 0);
        if (below(3) == 0)
            WindowDriver::waitFor([&] { return !user.document().jobs().busyLane(); });
    }

private Q_SLOTS:
    void areAllUndone()
    {
        const QTemporaryDir folder;
        keepUserFilesIn(folder.path());
        WindowDriver user;
        user.trigger("openSample");
        int stepsAdded = 0;
        connect(&user.document(), &Document::stepAdded, this, [&] { ++stepsAdded; });
        std::mt19937 random(qEnvironmentVariableIntValue("GRAFT_TEST_SEED"));
        for (int count = 0; count < 2000; ++count)
            act(user, random);
        user.settle();
        dismissDialogs(user, false);
        QVERIFY(stepsAdded > 10);

        while (user.find<QAction>("undo").isEnabled())
            user.trigger("undo");
        user.trigger("redraw");
        QVERIFY(bytesOf(user.document().model()) == bytesOf(sampleModel()));
        QCOMPARE(printed(*user.canvas().scene()->graph), printed(sampleModel().graph(0)));
    }
};

QTEST_MAIN(RandomActionsTest)
#include "random_actions_test.moc"
