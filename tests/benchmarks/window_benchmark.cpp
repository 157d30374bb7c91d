// Measures the real window on generated graphs, and prints the figures as JSON. bench.py makes ratios of them.
// Usage: graft-window-benchmark generate KIND SIZE OUT | first MODEL | frames|folding SMALL LARGE | rewrites MODEL |
// heap WIDTH

#include "core/io/model_file.h"
#include "tests/benchmarks/timing.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/window_driver.h"

#include <QApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>
#include <malloc.h>

#include <cmath>

namespace {

using namespace graft;
using namespace graft::test;

/// A window that is waited for without polling, which would add to the times.
class TimedWindow {
public:
    /// A folded graph has a few boxes whatever its size, so most measurements want it unfolded.
    explicit TimedWindow(bool opensUnfolded = true)
    {
        m_user.window.resize(1440, 900);
        m_user.find<QAction>("opensUnfolded").setChecked(opensUnfolded);
        m_user.window.workspace().restyle();
        QObject::connect(&document(), &Document::failed, &document(),
                         [this](const QString& message) { m_failure = message; });
        rest();
    }

    Document& document() { return m_user.document(); }
    Canvas& canvas() { return m_canvas; }

    /// The seconds from an action until the step that it leads to is painted with its matches.
    double secondsUntilShown(int step, const std::function<void()>& action)
    {
        return secondsOf([&] {
            action();
            runUntil([&] {
                return document().survey() && document().currentIndex() == step && m_canvas.scene() &&
                       m_canvas.scene()->graph == document().model().graphs.front();
            });
            paint();
        });
    }

    double open(const QString& path)
    {
        return secondsUntilShown(0, [&] { document().open(toPath(path)); });
    }

    /// The graph can be read and used then, while the rules still look for matches.
    void openUntilPainted(const QString& path)
    {
        document().open(toPath(path));
        runUntil([&] { return m_canvas.scene() != nullptr; });
        paint();
    }

    /// Opens or closes a group, as the second half of a double click does.
    double toggle(GroupId group)
    {
        m_canvas.pick({.group = group});
        rest();
        const auto before = m_canvas.scene();
        return secondsOf([&] {
            m_canvas.toggle({.group = group});
            runUntil([&] { return m_canvas.scene() != before; });
            paint();
        });
    }

    /// Applies the default match that lies a share of the way through their list.
    double apply(double share)
    {
        std::vector<const FoundMatch*> matches;
        const auto analysis = document().survey();
        for (const FoundMatch& found : analysis->findings.matches) {
            if (found.isDefault())
                matches.push_back(&found);
        }
        const FoundMatch& found = *matches.at(static_cast<std::size_t>(share * static_cast<double>(matches.size())));
        return secondsUntilShown(document().currentIndex() + 1, [&] { document().applyMatch(found); });
    }

    double undo()
    {
        return secondsUntilShown(document().currentIndex() - 1,
                                 [&] { document().goTo(document().currentIndex() - 1); });
    }

    double frame(const Camera& camera)
    {
        return secondsOf([&] {
            m_canvas.moveCamera(camera, Canvas::Motion::Jump);
            paint();
        });
    }

    void rest() { m_user.settle(); }

private:
    static void paint() { QCoreApplication::sendPostedEvents(); }

    void runUntil(const std::function<bool()>& isDone) const
    {
        while (!isDone()) {
            if (!m_failure.isEmpty())
                fail("{}", m_failure.toStdString());
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
    }

    WindowDriver m_user;
    Canvas& m_canvas = m_user.canvas();
    QString m_failure;
};

/// Both windows take turns frame by frame, so that they share any drift of the machine.
QJsonObject framesOf(std::array<TimedWindow, 2>& windows, const std::function<Camera(const Scene&, double)>& path)
{
    constexpr int frames = 120;
    std::array<double, 2> total{};
    std::array<double, 2> worst{};
    for (int frame = 0; frame < frames; ++frame) {
        for (const std::size_t side : {0, 1}) {
            TimedWindow& window = windows.at(side);
            const double seconds = window.frame(path(*window.canvas().scene(), frame / (frames - 1.0)));
            total.at(side) += seconds;
            worst.at(side) = std::max(worst.at(side), seconds);
        }
    }
    return {{"small", total[0] / frames}, {"large", total[1] / frames}, {"slowest", worst[1]}};
}

/// A view at a height of the drawing, over the box that is nearest to it.
Camera viewAt(const Scene& scene, double y, double zoom)
{
    const auto nearest =
        std::ranges::min_element(scene.boxes, {}, [&](const SceneBox& box) { return std::abs(box.rect.top() - y); });
    return {{nearest->rect.center().x(), y}, zoom};
}

QJsonObject measureFrames(const QString& small, const QString& large)
{
    constexpr double closest = 4;
    constexpr double pixelsPanned = 4800;
    std::array<TimedWindow, 2> windows;
    windows[0].open(small);
    windows[1].open(large);
    windows[1].canvas().fit(Canvas::Motion::Jump);
    const double farthest = windows[1].canvas().camera().zoom;

    // The zoom comes first, so it pays for whatever is cached.
    QJsonObject zooming = framesOf(windows, [&](const Scene& scene, double t) {
        return viewAt(scene, scene.bounds.center().y(), closest * std::pow(farthest / closest, t));
    });
    QJsonArray panning;
    for (int halvings = 0; std::ldexp(closest, 1 - halvings) > farthest; ++halvings) {
        const double zoom = std::max(std::ldexp(closest, -halvings), farthest);
        QJsonObject times = framesOf(windows, [&](const Scene& scene, double t) {
            const double span = std::min(pixelsPanned / zoom, scene.bounds.height() / 2);
            return viewAt(scene, scene.bounds.center().y() + (t - 0.5) * span, zoom);
        });
        times["zoom"] = zoom;
        panning.append(times);
    }
    return {{"zooming", zooming}, {"panning", panning}};
}

QJsonObject measureFolding(const QString& small, const QString& large)
{
    constexpr int rounds = 15;
    std::array windows{TimedWindow(false), TimedWindow(false)};
    std::array<std::vector<double>, 2> seconds;
    windows[0].open(small);
    windows[1].open(large);
    for (int round = 0; round < rounds; ++round) {
        for (const std::size_t side : {0, 1}) {
            TimedWindow& window = windows.at(side);
            window.rest();
            std::vector<GroupId> groups;
            for (const SceneBox& box : window.canvas().scene()->boxes) {
                if (box.group && !box.isOpen)
                    groups.push_back(box.group->id);
            }
            const GroupId group = groups.at(groups.size() * static_cast<std::size_t>(round) / rounds);
            const double unfolding = window.toggle(group);
            seconds.at(side).push_back(unfolding + window.toggle(group));
        }
    }
    for (TimedWindow& window : windows)
        window.rest();
    const QJsonObject frames = framesOf(windows, [](const Scene& scene, double t) {
        return viewAt(scene, scene.bounds.top() + t * scene.bounds.height(), 1);
    });
    return {{"toggling", QJsonObject{{"small", median(seconds[0])}, {"large", median(seconds[1])}}},
            {"panning", frames}};
}

QJsonObject measureRewrites(const QString& path)
{
    // Far more than the window keeps scenes of, so that most undos draw afresh.
    constexpr int steps = 21;
    std::vector<double> opening;
    TimedWindow window;
    window.open(path);
    std::vector<double> applying(steps);
    for (int step = 0; step < steps; ++step) {
        window.rest();
        // In between, so that both share any drift of the machine.
        if (step % 5 == 0)
            opening.push_back(TimedWindow().open(path));
        window.rest();
        applying[step] = window.apply((step + 0.5) / steps);
    }
    std::vector<double> undoing(steps);
    for (double& seconds : undoing) {
        window.rest();
        seconds = window.undo();
    }
    return {{"open", median(opening)}, {"apply", median(applying)}, {"undo", median(undoing)}};
}

double heapBytes()
{
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
}

QJsonObject measureHeap(int width, const QString& path)
{
    constexpr int steps = 1000;
    saveModel(Model::of(clampedLayers(steps / 2, width)), toPath(path));
    TimedWindow window;
    window.open(path);
    window.rest();
    const double start = heapBytes();
    QJsonObject figures{{"weights", static_cast<qint64>(window.document().currentStep().size.weightBytes)}};
    for (const char* mark : {"half", "all"}) {
        for (int step = 0; step < steps / 2; ++step)
            window.apply(0);
        window.rest();
        figures[mark] = heapBytes() - start;
    }
    return figures;
}

Model generated(const QString& kind, int size)
{
    const std::map<QString, Graph (*)(int)> graphs{{"transformer", [](int ops) { return transformer(ops, 1); }},
                                                   {"masked", maskedLayers},
                                                   {"branches", transposedBranches},
                                                   {"deep", deepLayers},
                                                   {"wide", wideLayers}};
    return kind == "signatures" ? manySignatures(size) : Model::of(graphs.at(kind)(size));
}

QJsonObject measure(const QStringList& words, const QTemporaryDir& scratch)
{
    const auto is = [&](const char* command, int arguments) {
        return words.size() == arguments + 1 && words[0] == command;
    };
    if (is("generate", 3)) {
        const Model model = generated(words[1], words[2].toInt());
        saveModel(model, toPath(words[3]));
        return {{"ops", static_cast<qint64>(sizeOf(model).ops)}};
    }
    if (is("frames", 2))
        return measureFrames(words[1], words[2]);
    if (is("folding", 2))
        return measureFolding(words[1], words[2]);
    if (is("first", 1)) {
        TimedWindow window(false);
        window.openUntilPainted(words[1]);
        std::filesystem::remove_all(toPath(scratch.path()));
        std::quick_exit(0);
    }
    if (is("rewrites", 1))
        return measureRewrites(words[1]);
    if (is("heap", 1))
        return measureHeap(words[1].toInt(), scratch.filePath("layers.tflite"));
    fail("Usage: graft-window-benchmark generate KIND SIZE OUT | first MODEL | frames|folding SMALL LARGE | rewrites "
         "MODEL | heap WIDTH");
}

} // namespace

int main(int count, char** words)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(count, words);
    const QTemporaryDir scratch;
    keepUserFilesIn(scratch.path());
    try {
        std::puts(QJsonDocument(measure(QApplication::arguments().mid(1), scratch)).toJson().constData());
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
    return 0;
}
