#include "core/formats/graphdef/op_table.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/graph/lists.h"
#include "tests/support/support.h"

#include <QDirIterator>
#include <QRegularExpression>
#include <QTest>

using namespace graft;
using namespace graft::test;

/// Tables of ops are lists of names, which no compiler checks. This reads them from the sources, so it covers every
/// table, however it is built.
class OpNamesTest : public QObject {
    Q_OBJECT

    /// The words of each string literal that is made of such words alone, with the file that has them.
    static std::map<std::string, QString> wordsIn(const QString& folder, const QString& word)
    {
        const QRegularExpression literal(QString(R"re(" ?(%1(?: %1)*) ?")re").arg(word));
        std::map<std::string, QString> found;
        for (QDirIterator files(GRAFT_SOURCE_DIR "/" + folder, {"*.cpp", "*.h"}, QDir::Files,
                                QDirIterator::Subdirectories);
             files.hasNext();) {
            const QString path = files.next();
            for (const auto& match : literal.globalMatch(QString::fromStdString(readText(path.toStdString())))) {
                for (const QString& each : match.captured(1).split(' '))
                    found[each.toStdString()] = path;
            }
        }
        return found;
    }

    static QString unknownAmong(const std::map<std::string, QString>& words,
                                const std::function<bool(const std::string&)>& isKnown)
    {
        QStringList unknown;
        for (const auto& [word, file] : words) {
            if (!isKnown(word))
                unknown.append(QString::fromStdString(word) + " in " + file.section('/', -1));
        }
        return unknown.join(", ");
    }

private Q_SLOTS:
    void everyTfliteNameIsInTheSchema()
    {
        const std::string options = readText(GRAFT_SOURCE_DIR "/core/formats/tflite/file/options.fbs");
        const auto words = wordsIn("core", "[A-Z][A-Z0-9_]{2,}");
        QVERIFY(words.size() > 150);
        const auto others = wordsOf(
            // Custom ops, and parts of op names.
            "ARG_ CIRCULAR_BUFFER DISPATCH_OP TFLM_DECODE RESIZE_ STABLEHLO_ "
            // Not about TFLite's ops.
            "BGR EXPLICIT GLIBC_TUNABLES GRAFT_LITERT LRN M001 NCHW NHWC NMS RELEASE RGB SIZE TFL3 TFLITE_METADATA "
            "XNNPACK GRAFT_ONNXRUNTIME ORT_DISABLE_TELEMETRY ONNX "
            // ONNX's own.
            "CRD DCR DFT GRU NOTSET SAME_LOWER SAME_UPPER STFT");
        QCOMPARE(unknownAmong(words,
                              [&](const std::string& word) {
                                  return !tflite::builtinNamed(word).empty() ||
                                         contains(others, std::string_view(word)) ||
                                         QString::fromStdString(options).contains(
                                             QRegularExpression(QString(R"(\b%1\b)").arg(word.c_str())));
                              }),
                 "");
    }

    void everyTensorFlowOpThatConvertsIsInTheOpTable()
    {
        const auto words = wordsIn("core/formats/graphdef/conversion", "[A-Z][A-Za-z0-9]*[a-z][A-Za-z0-9]*");
        QVERIFY(words.size() > 50);
        const auto isListed = [](const std::string& word) {
            // The others name an attribute, and enums of TFLite.
            return graphdef::opInfo(word).family != Family::Custom ||
                   contains(wordsOf("DstT MirrorPadMode Padding TensorType"), std::string_view(word));
        };
        QCOMPARE(unknownAmong(words, isListed), "");
    }
};

QTEST_GUILESS_MAIN(OpNamesTest)
#include "op_names_test.moc"
