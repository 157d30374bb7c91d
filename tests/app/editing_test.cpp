#include "core/inspect/costs.h"
#include "core/io/model_file.h"
#include "tests/support/numpy_files.h"
#include "tests/support/support.h"
#include "tests/support/window_driver.h"

#include <QActionGroup>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPlainTextEdit>
#include <QProcess>
#include <QStatusBar>
#include <QTableView>
#include <QTemporaryDir>

using namespace graft;
using namespace graft::test;

class EditingTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> m_folder;
    std::unique_ptr<WindowDriver> m_user;

    QString path(const QString& name) const { return m_folder->filePath(name); }
    const Graph& graph() const { return m_user->document().model().graph(0); }

    /// A channels-first input, then TRANSPOSE, CONV_2D, MUL by `gain`, RELU_N1_TO_1 and TANH.
    static Model network(float gain = 2)
    {
        Builder b;
        const ValueId features =
            b.conv(b.transpose(b.input({1, 3, 6, 5}, DType::Float32, {}, "picture"), {0, 2, 3, 1}), {});
        const ValueId scaled = b.map("MUL", {features, b.floats({4}, {gain, 0.5F, 0.25F, 1})});
        Model model = Model::of(b.finish({b.map("TANH", {b.map("RELU_N1_TO_1", {scaled})})}));
        model.signatures.push_back({.key = "serve",
                                    .inputs = {{"pixels", model.graph(0).inputs().front()}},
                                    .outputs = {{"scores", model.graph(0).outputs().front()}}});
        return model;
    }

    QString opNames() const
    {
        QStringList names;
        for (const NodeId id : graph().order())
            names.append(graph().node(id).op.c_str());
        return names.join(' ');
    }

    void openFrozenGraph(const std::string& lastOp)
    {
        writeText(toPath(path("frozen.pbtxt")), R"(
            node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
                   attr { key: "shape" value { shape { dim { size: 4 } } } } }
            node { name: "zero" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
                   attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape {} float_val: 0 } } } }
            node { name: "low" op: "Maximum" input: "x" input: "zero" attr { key: "T" value { type: DT_FLOAT } } }
            node { name: "y" op: ")" + lastOp + R"(" input: "low" attr { key: "T" value { type: DT_FLOAT } } })");
        m_user->open(path("frozen.pbtxt"));
    }

    void quantizeOnRandomData()
    {
        m_user->trigger("quantize");
        m_user->field<QAbstractButton>("Use random data (for size and speed only)").click();
        m_user->confirm();
    }

private Q_SLOTS:
    void init()
    {
        m_folder = std::make_unique<QTemporaryDir>();
        keepUserFilesIn(m_folder->path());
        saveModel(network(), toPath(path("network.tflite")));
        m_user = std::make_unique<WindowDriver>();
        m_user->window.resize(1400, 900);
        m_user->open(path("network.tflite"));
    }

    void cleanup() { m_user.reset(); }

    void anyTensorBecomesAnEnd()
    {
        WindowDriver& user = *m_user;
        user.select("MUL");
        user.trigger("addOutput");
        QCOMPARE(graph().outputs().size(), 2U);
        user.trigger("undo");
        user.select("MUL");
        user.trigger("makeOutput");
        user.answer(QMessageBox::Discard);
        QCOMPARE(opNames(), "TRANSPOSE CONV_2D MUL");
        VERIFY_CONTAINS(user.rowsOf("History"), "passed");
        user.select("CONV_2D");
        user.trigger("makeInput");
        QCOMPARE(opNames(), "MUL");
        QCOMPARE(graph().shape(graph().inputs().front()), (Shape{1, 6, 5, 4}));
    }

    void theEndsAreChosenByName()
    {
        WindowDriver& user = *m_user;
        const QString transposed = graph().value(graph().output(graph().order().front())).name.c_str();
        user.trigger("chooseEnds");
        user.field<QPlainTextEdit>("Outputs").setPlainText("nowhere");
        user.confirm();
        VERIFY_CONTAINS(user.field<QLabel>("Problem").text(), "'nowhere'");
        user.field<QPlainTextEdit>("Outputs").setPlainText(transposed);
        user.confirm();
        QCOMPARE(opNames(), "TRANSPOSE");
    }

    void tensorsAndKeysAreRenamed()
    {
        WindowDriver& user = *m_user;
        user.select("pixels · picture");
        user.trigger("rename");
        user.field<QLineEdit>("Name").setText("<b>frame</b>");
        user.confirm();
        QCOMPARE(graph().value(graph().inputs().front()).name, "<b>frame</b>");

        user.trigger("renameKey");
        user.field<QComboBox>("Old name").setCurrentText("pixels");
        user.field<QLineEdit>("New name").setText("frame");
        user.confirm();
        QCOMPARE(user.document().model().signatures.front().inputs.front().key, "frame");
        QCOMPARE(user.canvas().scene()->boxes.front().title, "frame");

        user.select("TANH");
        user.trigger("rename");
        user.field<QLineEdit>("Name").setText("<b>frame</b>");
        user.confirm();
        VERIFY_CONTAINS(user.answer(QMessageBox::Ok), "frame");
        QCOMPARE(user.document().stepCount(), 3);
    }

    void anInputChangesItsShapeLayoutAndType()
    {
        WindowDriver& user = *m_user;
        user.select("pixels · picture");
        user.trigger("setShape");
        user.field<QLineEdit>("picture").setText("1, 3, 8, 7");
        user.confirm();
        QCOMPARE(graph().shape(graph().outputs().front()), (Shape{1, 8, 7, 4}));

        user.select("pixels · picture");
        user.trigger("channelsLast");
        QCOMPARE(opNames(), "CONV_2D MUL RELU_N1_TO_1 TANH");
        QCOMPARE(graph().shape(graph().inputs().front()), (Shape{1, 8, 7, 3}));

        quantizeOnRandomData();
        user.select("pixels · picture");
        user.trigger("changeType");
        user.field<QComboBox>("Type").setCurrentText("uint8");
        user.confirm();
        QCOMPARE(graph().type(graph().inputs().front()).dtype, DType::UInt8);
        VERIFY_CONTAINS(QString(user.document().currentStep().notes.at(0).c_str()), "zero point");
    }

    void anAttributeChangesAndAnOpIsBypassed()
    {
        WindowDriver& user = *m_user;
        user.select("CONV_2D");
        user.trigger("setAttribute");
        user.field<QComboBox>("Attribute").setCurrentText("padding");
        user.field<QComboBox>("Value").setCurrentText("VALID");
        user.confirm();
        QCOMPARE(graph().shape(graph().outputs().front()), (Shape{1, 4, 3, 4}));

        user.select("MUL");
        user.trigger("bypass");
        QCOMPARE(opNames(), "TRANSPOSE CONV_2D RELU_N1_TO_1 TANH");

        // The convolution would get five channels.
        user.select("TRANSPOSE");
        user.trigger("bypass");
        VERIFY_CONTAINS(user.answer(QMessageBox::Ok), "CONV_2D");
        QCOMPARE(user.document().stepCount(), 3);
    }

    void aConstantIsReplacedShownAndSaved()
    {
        WindowDriver& user = *m_user;
        writeText(toPath(path("gains.npy")), npyOf<float>("<f4", "(4,)", {1, 2, 3, 6}));
        user.select("MUL");
        user.trigger("replaceConstant");
        user.chooseFile(path("gains.npy"));
        user.select("MUL");
        user.trigger("showValues");
        QCOMPARE(user.find<QTableView>("Numbers").model()->index(0, 3).data().toString(), "6");
        VERIFY_CONTAINS(user.find<QLabel>("Values summary").text(), "from 1 to 6 · mean 3");
        user.find<QAbstractButton>("Save values").click();
        user.chooseFile(path("saved.npy"));
        QVERIFY(readText(toPath(path("saved.npy"))).ends_with(Buffer::of(std::vector<float>{1, 2, 3, 6}).text()));
    }

    void tabVisitsEveryPanelAndShowsWhereItIs()
    {
        m_user->window.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&m_user->window));
        m_user->trigger("costsReport");
        m_user->canvas().setFocus();
        const QWidget& ring = m_user->find<QWidget>("Focus ring");
        QStringList ringed;
        for (int count = 0; count < 30 && !ringed.contains("Graph"); ++count) {
            QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab);
            const QWidget* focused = QApplication::focusWidget();
            if (ring.isVisible() && ring.mapToGlobal(QPoint()) == focused->mapToGlobal(QPoint()))
                ringed.append(focused->objectName());
        }
        QCOMPARE(ringed.join(", "), "Matches, History, Inspector, Op costs, Graph");
    }

    void aReportDoesNotCoverTheSelection()
    {
        m_user->select("TANH");
        const QRectF box =
            m_user->canvas().scene()->boxes.at(m_user->canvas().scene()->boxOf(graph().order().back())).rect;
        m_user->trigger("costsReport");
        QVERIFY(m_user->canvas().visibleArea().contains(box));
    }

    void noMenuHasALetterTwice()
    {
        for (const QMenu* menu : m_user->window.findChildren<QMenu*>()) {
            QList<QKeySequence> letters;
            for (const QAction* action : menu->actions()) {
                const QKeySequence letter = QKeySequence::mnemonic(action->text());
                QVERIFY2(letter.isEmpty() || !letters.contains(letter), qPrintable(action->text()));
                letters.append(letter);
            }
        }
    }

    void costsStartWithTheCostliestOp()
    {
        m_user->trigger("costsReport");
        // 6 × 5 × 4 results of 3 × 3 × 3 products each.
        VERIFY_CONTAINS(m_user->rowsOf("Op costs").section('\n', 0, 0), QString(amountText(3240).c_str()));
        QVERIFY(m_user->rowsOf("Op costs").startsWith("CONV_2D|"));
    }

    void searchTakesPatternsShapesAndTypes()
    {
        WindowDriver& user = *m_user;
        for (const auto& [query, title] :
             {std::pair("/^TA.H$/", "TANH"), std::pair("float32 1x3x*x5", "pixels · picture")}) {
            user.trigger("find");
            user.find<QLineEdit>("Query").clear();
            QTest::keyClicks(&user.find<QLineEdit>("Query"), query);
            QTest::keyClick(&user.find<QLineEdit>("Query"), Qt::Key_Return);
            user.settle();
            QCOMPARE(user.selectedTitle(), title);
        }
    }

    void aTargetNamesWhatItRefusesAndTheRemedy()
    {
        WindowDriver& user = *m_user;
        user.find<QActionGroup>("targets").actions().back()->trigger();
        user.settle();
        QCOMPARE(user.document().choices().target, "micro");
        QVERIFY(user.rowsOf("Refused ops").startsWith("RELU_N1_TO_1|"));
        VERIFY_CONTAINS(user.rowsOf("Refused ops"), "|fuse-activation\n");
        VERIFY_CONTAINS(user.find<QLabel>("Problems summary").text(), "static");
        user.trigger("optimize");
        QCOMPARE(user.rowsOf("Refused ops"), "");
    }

    void anotherFileIsCompared()
    {
        saveModel(network(2.75F), toPath(path("retrained.tflite")));
        m_user->trigger("compare");
        m_user->chooseFile(path("retrained.tflite"));
        QVERIFY(m_user->find<DiffView>().isVisible());
        VERIFY_CONTAINS(m_user->rowsOf("Changes"), "changed MUL");
        VERIFY_CONTAINS(m_user->rowsOf("Inspector"), "0.75");
        QVERIFY(!m_user->rowsOf("Changes").contains("CONV_2D"));
    }

    void aQuantizationIsCheckedOnItsOwnData()
    {
        quantizeOnRandomData();
        const SharedStep step = m_user->document().step(m_user->document().currentIndex());
        const Checker onItsData(runtime(), {}, DataChoice::of(step->command).open());
        QCOMPARE(m_user->window.workspace().checks().verdictOf(step).value().largestError,
                 onItsData.checkStep(step->passes).largestError);
    }

    void theWorstOpsAreKeptInFloatByRedoingTheStep()
    {
        WindowDriver& user = *m_user;
        quantizeOnRandomData();
        VERIFY_CONTAINS(user.find<QLabel>("Quantization summary").text(), "RANDOM data");
        VERIFY_CONTAINS(user.rowsOf("History"), "|lossy: runs");
        QCOMPARE(user.rowsOf("Op errors").count("float: "), 0);
        user.select("CONV_2D");
        user.find<QAbstractButton>("Keep this op").click();
        user.settle();
        QCOMPARE(user.rowsOf("Op errors").count("float: "), 1);
        user.find<QAbstractButton>("Keep the worst").click();
        user.settle();
        QCOMPARE(user.rowsOf("Op errors").count("float: "), 4);
        QCOMPARE(user.document().stepCount(), 2);
        user.trigger("undo");
        QCOMPARE(printed(graph()), printed(reloaded(network()).graph(0)));
    }

    void aRuleThatFitsEveryLayerIsMarkedOnlyWhileItIsChosen()
    {
        WindowDriver& user = *m_user;
        const auto isMarked = [&] {
            return std::ranges::any_of(user.canvas().overlay().marks, [](const auto& entry) {
                return std::ranges::count(entry.second, &ruleNamed("relu-to-clamp"), &Mark::rule) > 0;
            });
        };
        QVERIFY(!isMarked());
        user.click(user.find<QTreeView>("Matches"),
                   user.find<MatchesPanel>().model().indexOf(ruleNamed("relu-to-clamp")));
        QVERIFY(isMarked());
    }

    void aFrozenGraphIsRewrittenAndConverted()
    {
        WindowDriver& user = *m_user;
        openFrozenGraph("Tanh");
        user.trigger("applyNext");
        QCOMPARE(opNames(), "Relu Tanh");
        VERIFY_CONTAINS(user.rowsOf("History"), "passed");
        user.trigger("convert");
        QCOMPARE(opNames(), "RELU TANH");
        user.trigger("undo");
        user.trigger("exportModel");
        user.chooseFile(path("converted.tflite"));
        VERIFY_CONTAINS(user.window.statusBar()->currentMessage(), "not compared with TensorFlow");
        QCOMPARE(opNames(), "Relu Tanh");
        user.open(path("converted.tflite"));
        QCOMPARE(user.document().name(), "converted.tflite");
        QCOMPARE(opNames(), "RELU TANH");
    }

    void whatCannotConvertIsListed()
    {
        openFrozenGraph("Lgamma");
        m_user->trigger("convert");
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Ok), "1 op cannot be converted");
        QVERIFY(m_user->rowsOf("Refused ops").startsWith("Lgamma|y|"));
        QCOMPARE(m_user->document().stepCount(), 1);
    }

    void aReplayedRecipeGivesTheExportedBytes()
    {
        WindowDriver& user = *m_user;
        user.select("pixels · picture");
        user.trigger("channelsLast");
        user.trigger("applyNext");
        user.trigger("optimize");
        quantizeOnRandomData();
        user.trigger("saveRecipe");
        user.chooseFile(path("steps.json"));
        user.trigger("exportModel");
        user.chooseFile(path("window.tflite"));
        const std::string exported = readText(toPath(path("window.tflite")));

        QCOMPARE(QProcess::execute(QCoreApplication::applicationDirPath() + "/graft-cli",
                                   {"optimize", path("network.tflite"), "--recipe", path("steps.json"), "-o",
                                    path("replayed.tflite")}),
                 0);
        QVERIFY(readText(toPath(path("replayed.tflite"))) == exported);

        user.open(path("network.tflite"));
        user.trigger("openRecipe");
        user.chooseFile(path("steps.json"));
        QCOMPARE(user.document().stepCount(), 5);
        QVERIFY(bytesOf(user.document().model()).text() == exported);
    }

    void aChangedFileIsReloadedWithTheSteps()
    {
        WindowDriver& user = *m_user;
        user.trigger("optimize");
        const QString names = opNames();
        const Buffer before = bytesOf(user.document().model());
        saveModel(network(5), toPath(path("network.tflite")));
        VERIFY_CONTAINS(user.answer(QMessageBox::Open), "network.tflite has changed on disk");
        QCOMPARE(user.document().stepCount(), 2);
        QCOMPARE(opNames(), names);
        QVERIFY(bytesOf(user.document().model()) != before);

        writeText(toPath(path("network.tflite")), "cut");
        user.answer(QMessageBox::Open);
        VERIFY_CONTAINS(user.answer(QMessageBox::Ok), "cut off");
        QCOMPARE(user.document().stepCount(), 2);
    }

    void stepsAreOfferedAgainAfterACrash()
    {
        m_user->trigger("optimize");
        const QString result = printed(graph());
        WindowDriver neighbour;
        neighbour.window.offerRecovery();
        QVERIFY(!neighbour.window.findChild<QMessageBox*>());

        // The window goes without being closed.
        m_user = std::make_unique<WindowDriver>();
        m_user->window.offerRecovery();
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Open), "Restore");
        QCOMPARE(m_user->document().stepCount(), 2);
        QCOMPARE(printed(graph()), result);

        m_user->window.close();
        m_user->answer(QMessageBox::Discard);
        m_user.reset();
        neighbour.window.offerRecovery();
        QVERIFY(!neighbour.window.findChild<QMessageBox*>());
    }
};

QTEST_MAIN(EditingTest)
#include "editing_test.moc"
