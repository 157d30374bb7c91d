#pragma once

#include "core/graph/error.h"
#include "core/graph/model.h"
#include "core/graph/tensor.h"
#include "core/io/metadata.h"

#include <filesystem>

namespace graft {

struct Format;

struct FileType {
    std::string_view title;
    /// With their dots. The first is the usual one.
    std::vector<std::string_view> extensions;
};

struct Written {
    /// The file, in order. Large weights are still those of the source, not copies.
    std::vector<Buffer> pieces;
    Diagnostics warnings;
    /// Other files that belong to it, such as a header.
    std::vector<std::pair<std::filesystem::path, std::vector<Buffer>>> companions;
};

/// Some ops have no form in the other format. Its message lists them.
class CannotConvert : public Error {
public:
    CannotConvert(const std::string& message, Diagnostics found)
        : Error(message), obstacles(std::make_shared<const Diagnostics>(std::move(found)))
    {
    }

    std::shared_ptr<const Diagnostics> obstacles;
};

/// Into the format that devices run. Inputs, outputs, and the ops and tensors that correspond, keep their ids.
struct Conversion {
    enum class Purpose : std::uint8_t {
        Run,    ///< Op by op, so that an op computes the same bits whatever is around it.
        Export, ///< Weights are reordered or quantized, and biases go into their layers.
    };

    const Format* target;
    /// Converts what the outputs need. The model's warnings say what was left out.
    Model (*convert)(const Graph&, Purpose);
    /// Where the format runs by its conversion: turns the results for constant inputs into those of its own runtime, or
    /// throws.
    Sample (*correct)(const Graph&, Sample) = [](const Graph&, Sample results) { return results; };
};

/// All that Graft knows of one file format. Questions about ops go to its dialect.
struct Format {
    /// As in "convert to TFLite".
    std::string_view title;
    /// "a .tflite model".
    std::string_view noun;
    std::vector<FileType> fileTypes;
    const Dialect* dialect;
    /// The name of the `Backend` that runs it.
    std::string_view backend;
    /// Empty if the bytes are of another format. Throws `Error` with the cause if they are damaged.
    std::optional<Model> (*read)(const Buffer&, const std::filesystem::path&);
    /// Throws `Error` rather than lose a part of the model.
    Written (*write)(const Model&, const std::filesystem::path&);
    /// Whether a file's first eight bytes mark it as one of these. Only such files are found in bundles.
    bool (*hasMagic)(const Buffer&) = [](const Buffer&) { return false; };
    std::optional<Conversion> conversion;
    /// Without these, a model is converted first.
    bool offersQuantizing = false;
    bool offersTargets = false;
    /// Throws `Error` if they are damaged.
    std::vector<Attachment> (*attachments)(const Model&) = [](const Model&) { return std::vector<Attachment>(); };
    /// Blank unless the file describes this input.
    TensorMetadata (*inputMetadata)(const Model&, std::size_t graph, ValueId) = [](const Model&, std::size_t, ValueId) {
        return TensorMetadata();
    };
    /// Throws `Error` if the change does not fit the model.
    Model (*withMetadata)(const Model&, const MetadataChange&) = [](const Model&, const MetadataChange&) -> Model {
        fail("its format has no place for labels or a normalization. Convert it first");
    };
};

const std::vector<const Format*>& formats();
const Format& formatOf(const Model& model);
/// Throws if the extension names no format that Graft writes.
const Format& formatFor(const std::filesystem::path& path);
/// Whether the model must be converted first. Throws if it cannot be written there at all.
bool needsConversion(const Model& model, const std::filesystem::path& path);

} // namespace graft
