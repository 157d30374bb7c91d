#pragma once

#include "core/formats/onnx/file/schema.h"
#include "core/formats/onnx/file/wire.h"

#include <filesystem>
#include <map>

/// External data: weights in files beside the model.
namespace graft::onnx {

class WeightFiles {
public:
    WeightFiles() = default;
    /// Opens every file that the model names, and holds the model to Graft's limits. Throws `Error` for a file outside
    /// the model's folder.
    WeightFiles(const Buffer& model, std::filesystem::path path);

    bool empty() const { return m_files.empty(); }
    /// Empty if the tensor holds its numbers itself.
    std::optional<Buffer> dataOf(const Buffer& tensor) const;
    /// Whether writing a model and its weights to these would take the weights from the one that was opened.
    bool wouldBeLostTo(const std::filesystem::path& model, const std::filesystem::path& weights) const;

private:
    struct Counts {
        std::int64_t messages = 0;
        std::int64_t nodes = 0;
        std::int64_t graphs = 0;
    };

    void visit(MessageType type, const Buffer& message, int depth, Counts& counts);
    void open(const std::string& location);

    std::filesystem::path m_model;
    std::map<std::string, Buffer> m_files;
};

/// Decides where the numbers of each tensor go as a model is written.
class WeightWriter {
public:
    /// With no `location`, all stay in the model.
    WeightWriter(const WeightFiles& source, std::string location) : m_source(source), m_location(std::move(location)) {}

    void addData(MessageWriter& tensor, const Buffer& data);
    /// The message with its external tensors moved, and all else as it is.
    MessageWriter moved(MessageType type, const Buffer& message);
    void copy(MessageWriter& into, MessageType owner, const Field& field);

    const std::vector<Buffer>& pieces() const { return m_pieces; }

private:
    void addExternal(MessageWriter& tensor, const Buffer& data);

    const WeightFiles& m_source;
    std::string m_location;
    std::vector<Buffer> m_pieces;
    std::size_t m_size = 0;
};

} // namespace graft::onnx
