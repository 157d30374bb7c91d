#include "core/run/onnxruntime/profiler.h"

#include "core/graph/limits.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>

#include <map>

namespace graft::onnxruntime {

Trace lastRunIn(const std::string& path)
{
    static const QRegularExpression kernelEvent(R"(^(\d+)\.(\d+)_kernel_time$)");
    QFile file(QFile::decodeName(path.c_str()));
    if (!file.open(QIODevice::ReadOnly))
        fail("ONNX Runtime wrote no profile");
    struct Span {
        double start;
        double length;
    };
    using Microseconds = std::map<std::pair<std::size_t, std::size_t>, double>;
    Microseconds running;
    Microseconds last;
    // An event is listed when it ends, so those of a body come before that of the op that runs it.
    std::vector<Span> finished;
    for (const auto& entry : QJsonDocument::fromJson(file.readAll()).array()) {
        const QJsonObject event = entry.toObject();
        if (event["name"] == "model_run")
            last = std::exchange(running, {});
        const auto match = kernelEvent.match(event["name"].toString());
        if (!match.hasMatch() || match.captured(1).toLongLong() >= limits::subgraphs)
            continue;
        const Span span{event["ts"].toDouble(), event["dur"].toDouble()};
        double own = span.length;
        for (; !finished.empty() && finished.back().start > span.start; finished.pop_back())
            own -= finished.back().length;
        finished.push_back(span);
        running[{match.captured(1).toULongLong(), match.captured(2).toULongLong()}] += std::max(own, 0.0);
    }
    Trace trace;
    for (const auto& [node, microseconds] : last) {
        trace.resize(node.first + 1);
        trace.back().push_back({"", node.second, microseconds / 1e6});
    }
    return trace;
}

} // namespace graft::onnxruntime
