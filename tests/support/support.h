#pragma once

#include "core/graph/constant.h"
#include "core/graph/error.h"
#include "core/graph/print.h"
#include "core/rewrite/catalog.h"
#include "core/rewrite/driver.h"
#include "core/tflite/builder.h"

#include <QString>

#include <filesystem>

namespace graft::test {

using tflite::Builder;

inline const Shape image{1, 6, 5, 3};

QString printed(const Graph& graph);
Buffer bytesOf(const Model& model);
Model reloaded(const Model& model);

/// Runs rules, named as on the command line, to a fixed point, and prints the result. "" is the default set.
/// Throws unless the result is valid, keeps its interface, and survives export and reload.
QString rewritten(const Graph& graph, const QString& rules);
/// The reasons for which one rule declines, one a line. Throws if it matches.
QString declined(const Graph& graph, std::string_view rule);

/// An int8, uint8, int16 or int32 constant that holds one stored number throughout.
ValueId storedConstant(Builder& b, const Shape& shape, DType dtype, std::int64_t stored,
                       Quantization quantization = {});
/// Float16 weights behind a DEQUANTIZE.
ValueId halfConstant(Builder& b, const Shape& shape, const std::vector<float>& numbers);
/// An op of one input whose result is stored in another way.
ValueId converted(Builder& b, std::string_view op, ValueId x, DType dtype, Quantization quantization = {});
Quantization scaled(float scale, std::int64_t zeroPoint = 0);

/// The message of the `Error` that a call throws, or "".
QString errorOf(const std::function<void()>& call);

void writeText(const std::filesystem::path& path, std::string_view text);
std::string readText(const std::filesystem::path& path);

} // namespace graft::test

/// Like QVERIFY(text.contains(part)), but shows the text.
#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const QString wholeText = (text);                                                                              \
        QVERIFY2(wholeText.contains(part), qPrintable(wholeText));                                                     \
    } while (false)
