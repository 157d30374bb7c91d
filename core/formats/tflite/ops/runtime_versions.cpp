#include "core/formats/tflite/ops/runtime_versions.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/format.h"
#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/print.h"

#include <fmt/format.h>

#include <QVersionNumber>
#include <set>

namespace graft::tflite {
namespace {

struct FirstReleases {
    std::string_view names;
    /// The first runtime with each version of the ops, from version 1 on.
    std::string_view releases;
};

/// The facts are those of runtime_version.cc in LiteRT 2.2.0.
const std::unordered_map<std::string_view, FirstReleases>& firstReleases()
{
    static const auto table = byEachName<FirstReleases>({
        {"ABS", "1.13.0 2.4.0 2.5.0 2.6.0 2.12.0"},
        {"ADD", "1.5.0 1.14.0 2.4.0 2.6.0 2.13.0 2.23.0"},
        {"ADD_N CEIL ELU MATRIX_DIAG MATRIX_SET_DIAG RANK REVERSE_SEQUENCE ROUND UNIQUE", "1.14.0"},
        {"ARG_MAX ARG_MIN", "1.9.0 1.14.0 2.9.0"},
        {"ASSIGN_VARIABLE BROADCAST_ARGS CONV_3D_TRANSPOSE READ_VARIABLE REDUCE_ALL VAR_HANDLE", "2.6.0"},
        {"ATAN2 RELU_0_TO_1 UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM", "2.10.0"},
        {"AVERAGE_POOL_2D MAX_POOL_2D RNN", "1.5.0 1.14.0 2.3.0"},
        {"BATCH_MATMUL", "2.3.0 2.3.0 2.4.0 2.5.0"},
        {"BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND", "1.6.0 1.14.0 2.3.0 2.12.0"},
        {"BIDIRECTIONAL_SEQUENCE_LSTM", "1.14.0 1.14.0 1.14.0"},
        {"BIDIRECTIONAL_SEQUENCE_RNN LOGISTIC TANH UNIDIRECTIONAL_SEQUENCE_RNN", "1.14.0 1.14.0 2.3.0"},
        {"BITCAST BITWISE_XOR RIGHT_SHIFT", "2.13.0"},
        {"BROADCAST_TO", "2.5.0 2.5.0 2.5.0 2.23.0"},
        {"BUCKETIZE MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM", "2.8.0"},
        {"CALL_ONCE COMPLEX_ABS CONV_3D HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE IMAG REAL "
         "RFFT2D",
         "2.5.0"},
        {"CAST", "1.5.0 2.7.0 2.8.0 2.9.0 2.12.0 2.15.0 2.17.0 2.21.0 2.23.0"},
        {"CONCATENATION", "1.5.0 1.14.0 2.3.0 2.14.0 2.21.0 2.23.0 2.23.0"},
        {"CONV_2D", "1.5.0 1.14.0 1.14.0 2.3.0 2.4.0 2.9.0 2.11.0 2.15.0"},
        {"COS", "1.14.0 2.23.0"},
        {"CUMSUM", "2.4.0"},
        {"DENSIFY SEGMENT_SUM", "2.2.0"},
        {"DEPTHWISE_CONV_2D", "1.5.0 1.12.0 1.14.0 2.2.0 2.3.0 2.3.0 2.11.0"},
        {"DEPTH_TO_SPACE", "2.1.0 2.5.0"},
        {"DEQUANTIZE", "1.13.1 1.14.0 1.15.0 2.2.0 2.7.0 2.18.0 2.21.0 2.22.0 2.23.0"},
        {"DILATE REDUCE_WINDOW STABLEHLO_RNG_BIT_GENERATOR STABLEHLO_SCATTER", "2.15.0"},
        {"DIV", "1.6.0 2.3.0"},
        {"DYNAMIC_UPDATE_SLICE", "2.9.0 2.17.0 2.19.0 2.20.0 2.21.0 2.22.0"},
        {"EMBEDDING_LOOKUP", "1.13.0 1.14.0 1.14.0 2.18.0 2.21.0"},
        {"EMBEDDING_LOOKUP_SPARSE HASHTABLE_LOOKUP L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LSH_PROJECTION "
         "RELU_N1_TO_1 RESHAPE SKIP_GRAM",
         "1.5.0"},
        {"EQUAL", "1.14.0 1.14.0 2.3.0 2.13.0 2.21.0"},
        {"EXP", "1.7.0 2.12.0"},
        {"EXPAND_DIMS POW SHAPE", "1.10.0"},
        {"FAKE_QUANT", "1.5.0 1.10.0"},
        {"FILL", "1.13.0 2.3.0 2.5.0 2.12.0 2.23.0"},
        {"FLOOR NEG", "1.9.0"},
        {"FLOOR_DIV GREATER_EQUAL LESS", "1.14.0 1.14.0 2.13.0"},
        {"FLOOR_MOD", "1.13.0 2.13.0"},
        {"FULLY_CONNECTED",
         "1.5.0 1.10.0 1.14.0 1.14.0 2.0.0 2.1.0 2.3.0 2.3.0 2.3.0 2.11.0 2.15.0 2.17.0 2.18.0 2.21.0"},
        {"GATHER", "1.6.0 1.14.0 1.15.0 2.4.0 2.5.0 2.13.0 2.15.0 2.23.0"},
        {"GATHER_ND", "1.14.0 2.3.0 2.5.0 2.13.0 2.16.0 2.23.0"},
        {"GELU", "2.9.0 2.9.0 2.23.0"},
        {"GREATER LESS_EQUAL LOG_SOFTMAX", "1.14.0 1.14.0"},
        {"HARD_SWISH IF WHILE", "1.15.0"},
        {"L2_NORMALIZATION SPACE_TO_DEPTH", "1.5.0 1.14.0"},
        {"LEAKY_RELU", "1.13.1 2.3.0"},
        {"LOG", "1.14.0 2.15.0"},
        {"LOGICAL_AND LOGICAL_NOT LOGICAL_OR ONE_HOT REDUCE_ANY", "1.11.0"},
        {"LSTM", "1.7.0 1.10.0 1.14.0 2.3.0"},
        {"MAXIMUM MINIMUM", "1.14.0 1.14.0 2.3.0 2.3.0"},
        {"MEAN", "1.6.0 1.14.0 2.4.0"},
        {"MIRROR_PAD", "1.13.1 2.3.0 2.12.0"},
        {"MUL", "1.5.0 1.14.0 1.15.0 2.3.0 2.6.0 2.11.0 2.13.0 2.23.0"},
        {"NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND", "2.1.0"},
        {"NOT_EQUAL", "1.14.0 1.14.0 2.3.0 2.21.0"},
        {"PACK", "1.11.0 1.14.0 2.3.0 2.13.0 2.23.0"},
        {"PAD", "1.5.0 1.14.0 2.4.0 2.6.0 2.20.0 2.23.0"},
        {"PADV2", "1.9.0 1.14.0 2.4.0 2.6.0 2.20.0 2.23.0"},
        {"PRELU", "1.8.0"},
        {"QUANTIZE", "1.14.0 1.15.0 2.7.0 2.21.0 2.21.0 2.21.0"},
        {"RANGE", "1.13.0 2.14.0"},
        {"REDUCE_MAX REDUCE_MIN", "1.11.0 1.14.0 2.5.0"},
        {"REDUCE_PROD", "1.11.0 2.6.0"},
        {"RELU", "1.5.0 2.1.0 2.5.0"},
        {"RELU6", "1.5.0 1.14.0 2.5.0"},
        {"RESIZE_BILINEAR", "1.7.0 1.14.0 2.2.0 2.5.0"},
        {"RESIZE_NEAREST_NEIGHBOR", "1.13.1 1.14.0 2.3.0 2.4.0"},
        {"REVERSE_V2", "1.14.0 2.2.0 2.5.0 2.23.0"},
        {"RSQRT", "1.10.0 2.5.0 2.15.0"},
        {"SELECT", "1.14.0 1.14.0 2.12.0 2.12.0"},
        {"SELECT_V2", "2.2.0 2.12.0"},
        {"SIGN", "2.11.0 2.12.0"},
        {"SIN", "1.9.0 2.23.0"},
        {"SLICE", "1.14.0 1.14.0 1.14.0 2.4.0 2.5.0 2.14.0 2.21.0 2.23.0"},
        {"SOFTMAX", "1.5.0 1.14.0 2.3.0 2.23.0"},
        {"SPARSE_TO_DENSE", "1.9.0 1.14.0 1.15.0"},
        {"SPLIT", "1.5.0 1.14.0 1.14.0 2.3.0 2.23.0"},
        {"SPLIT_V", "1.13.1 2.3.0 2.23.0"},
        {"SQRT", "1.10.0 2.21.0"},
        {"SQUARE ZEROS_LIKE", "1.12.0"},
        {"SQUARED_DIFFERENCE", "1.13.1 2.5.0"},
        {"SQUEEZE", "1.6.0 2.5.0"},
        {"STABLEHLO_ADD STABLEHLO_GATHER STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MULTIPLY STABLEHLO_PAD "
         "STABLEHLO_REDUCE_WINDOW",
         "2.16.0"},
        {"STABLEHLO_AND STABLEHLO_CASE STABLEHLO_CBRT STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT", "2.17.0"},
        {"STRIDED_SLICE", "1.6.0 1.14.0 2.1.0 2.2.0 2.5.0 2.6.0 2.14.0 2.14.0"},
        {"SUB", "1.6.0 1.14.0 2.3.0 2.4.0 2.4.0"},
        {"SUM", "1.10.0 1.15.0"},
        {"SVDF", "1.5.0 1.14.0 2.2.0 2.3.0"},
        {"TILE", "1.10.1 2.2.0 2.8.0"},
        {"TOPK_V2", "1.7.0 1.14.0 2.13.0"},
        {"TRANSPOSE", "1.6.0 1.14.0 1.15.0 2.3.0 2.4.0 2.12.0 2.14.4 2.22.0 2.23.0"},
        {"TRANSPOSE_CONV", "1.9.0 2.2.0 2.3.0 2.13.0 2.15.0"},
        {"UNIDIRECTIONAL_SEQUENCE_LSTM", "1.13.1 1.14.0 2.3.0 2.12.0"},
        {"UNPACK", "1.11.0 1.14.0 2.2.0 2.3.0 2.22.0 2.23.0"},
        {"UNSORTED_SEGMENT_MIN", "2.11.0"},
        {"WHERE", "1.14.0 2.8.0"},
    });
    return table;
}

/// Empty for an op that the table does not know.
std::string_view firstReleaseOf(std::string_view op, std::int32_t version)
{
    const auto row = firstReleases().find(op);
    if (row == firstReleases().end())
        return {};
    const auto releases = wordsOf(row->second.releases);
    return releases[static_cast<std::size_t>(std::clamp<std::int64_t>(version, 1, std::ssize(releases))) - 1];
}

std::string_view firstReleaseOf(const Graph& graph, NodeId id)
{
    if (&graph.dialect() != &dialect())
        return {};
    const OperatorCode& code = extraOf(graph.node(id)).code;
    return code.custom.empty() ? firstReleaseOf(graph.node(id).op, code.version) : "";
}

} // namespace

std::string shortRelease(std::string_view release)
{
    const QVersionNumber number = QVersionNumber::fromString(release);
    return fmt::format("{}.{}{}", number.majorVersion(), number.minorVersion(),
                       number.microVersion() == 0 ? "" : fmt::format(".{}", number.microVersion()));
}

std::string releaseNamed(std::string_view typed)
{
    std::string_view text = trimmed(typed);
    if (text.starts_with('v') || text.starts_with('V'))
        text.remove_prefix(1);
    const QVersionNumber number = QVersionNumber::fromString(text);
    if (number.toString().toStdString() != text || number.segmentCount() < 2 || number.segmentCount() > 3 ||
        number < QVersionNumber(1, 5))
        failFully("'{}' is not a release of TensorFlow Lite. They run from 1.5 on, as in 2.4 or 2.13.1.", typed);
    return shortRelease(text);
}

std::string whyTooNew(const Graph& graph, NodeId id, std::string_view release)
{
    const std::string_view first = firstReleaseOf(graph, id);
    if (!isOlderRelease(release, first))
        return {};
    const std::int32_t version = extraOf(graph.node(id)).code.version;
    return fmt::format("{}{} came with runtime {}, after {}", version > 1 ? fmt::format("version {} of ", version) : "",
                       graph.node(id).op, shortRelease(first), release);
}

std::string whyTooNew(std::string_view op, std::string_view release)
{
    const std::string_view first = firstReleaseOf(op, 1);
    return isOlderRelease(release, first)
               ? fmt::format("{} came with runtime {}, after {}", op, shortRelease(first), release)
               : "";
}

std::string oldestRuntimeText(const Model& model, const OldestRuntime& oldest)
{
    const Graph& graph = model.graph(oldest.graph);
    return fmt::format("The oldest runtime that loads it is {}, for version {} of {} at '{}'.", oldest.release,
                       oldest.opVersion, graph.node(oldest.node).op, shortened(labelOf(graph, oldest.node)));
}

bool isOlderRelease(std::string_view first, std::string_view second)
{
    return QVersionNumber::fromString(first).normalized() < QVersionNumber::fromString(second).normalized();
}

std::optional<OldestRuntime> oldestRuntime(const Model& model)
{
    std::optional<OldestRuntime> oldest;
    for (std::size_t index = 0; index < model.graphs.size() && &model.graph(0).dialect() == &dialect(); ++index) {
        const Graph& graph = model.graph(index);
        // A model has many ops of few kinds.
        std::set<std::pair<std::string_view, std::int32_t>> seen;
        for (const NodeId id : graph.order()) {
            const std::int32_t version = extraOf(graph.node(id)).code.version;
            const std::string_view first =
                seen.emplace(graph.node(id).op, version).second ? firstReleaseOf(graph, id) : "";
            if (!first.empty() && (!oldest || isOlderRelease(oldest->release, first)))
                oldest = {std::string(first), index, id, version};
        }
    }
    return oldest;
}

} // namespace graft::tflite
