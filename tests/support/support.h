#pragma once

#include "core/check/checker.h"
#include "core/formats/tflite/ops/builder.h"
#include "core/graph/constant.h"
#include "core/graph/error.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "core/rewrite/catalog.h"
#include "core/rewrite/driver.h"
#include "core/session/command.h"

#include <QString>

#include <filesystem>

namespace graft::test {

using tflite::Builder;

inline const Shape image{1, 6, 5, 3};

/// The graph as one line an op, free of names and ids: `%1 = CONV_2D+RELU(%0, <4×3×3×3>, [0, 1, 2, 3])`.
std::string print(const Graph& graph);
QString printed(const Graph& graph);
Buffer bytesOf(const Model& model);
Model reloaded(const Model& model);

/// Their messages, one a line.
QString textOf(const Diagnostics& warnings);
Buffer joined(const std::vector<Buffer>& pieces);

Command replacingConstant(const std::string& name, const std::filesystem::path& path);

/// One worker for the whole suite.
Runtime& runtime();

/// Runs rules, named as on the command line, to a fixed point. "" is the default set.
Rewrite applied(const Graph& graph, const QString& rules);
/// The same, printed. Throws unless the result is valid, keeps its interface, survives export and reload, and passes
/// the check of each step and of the whole model on LiteRT.
QString rewritten(const Graph& graph, const QString& rules);
/// The reasons for which one rule declines, one a line. Throws if it matches.
QString declined(const Graph& graph, std::string_view rule);

/// An int8, uint8, int16 or int32 constant that holds one stored number throughout.
ValueId storedConstant(Builder& b, const Shape& shape, DType dtype, std::int64_t stored,
                       Quantization quantization = {});
Quantization scaled(float scale, std::int64_t zeroPoint = 0);

/// The message of the `Error` that a call throws, or "".
QString errorOf(const std::function<void()>& call);

void writeText(const std::filesystem::path& path, std::string_view text);
std::string readText(const std::filesystem::path& path);

} // namespace graft::test

/// Like QVERIFY(text.contains(part)), but shows the text.
#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const QString& wholeText = (text);                                                                             \
        QVERIFY2(wholeText.contains(part), qPrintable(wholeText));                                                     \
    } while (false)
