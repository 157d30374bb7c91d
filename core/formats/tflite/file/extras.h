#pragma once

#include "core/formats/tflite/file/reflection.h"
#include "core/formats/tflite/file/tensor_metadata.h"
#include "core/formats/tflite/file/trailer.h"
#include "core/graph/node.h"
#include "core/graph/value.h"

#include <filesystem>

/// The parts of a .tflite file that only its writer and the inspector need.
namespace graft::tflite {

struct OperatorCode {
    std::int32_t builtin = 0;
    /// The one-byte field that came before `builtin`. Old files set only this one.
    std::int8_t legacyBuiltin = 0;
    std::string custom;
    std::int32_t version = 1;

    std::int32_t code() const { return std::max<std::int32_t>(builtin, legacyBuiltin); }
    bool operator<(const OperatorCode& other) const
    {
        return std::tie(builtin, legacyBuiltin, custom, version) <
               std::tie(other.builtin, other.legacyBuiltin, other.custom, other.version);
    }
};

struct OperatorExtra : Native {
    OperatorCode code;
    /// The tags of the two option unions. `Node::attributes` holds the fields of whichever is set.
    std::uint8_t optionsTag = 0;
    std::uint8_t options2Tag = 0;
    /// The second table of a node that has both.
    Attributes options2;
    Buffer customOptions;
    bool customOptionsAreAppended = false;
    std::int8_t customOptionsFormat = 0;
    std::vector<std::uint8_t> mutatingInputs;
    std::int32_t debugMetadata = -1;

    Attributes describe() const override;
};

const OperatorExtra& extraOf(const Node& node);

struct TensorExtra : Native {
    std::int8_t type = 0;
    std::optional<Ints> shape;
    std::optional<Ints> shapeSignature;
    bool hasName = true;
    bool hasRank = false;
    bool isVariable = false;
    /// In the file that was opened.
    std::optional<std::size_t> tensorIndex;
    std::uint32_t bufferIndex = 0;
    std::uint32_t externalBuffer = 0;
    std::uint8_t detailsTag = 0;
    /// Its tensor indices are stale: `Value::companions` holds those tensors.
    Attributes details;
    std::optional<Attributes> sparsity;
    std::vector<Attributes> variants;

    Attributes describe() const override;
};

bool isSparse(const Value& value);
/// For weights in which so many neighbours in a row share a scale. `Value::companions` must hold those, and `noValue`.
std::shared_ptr<const TensorExtra> blockwiseExtra(const TensorType& type, std::int64_t block);

/// The fields of `TensorExtra::details` that name tensors, in the order of `Value::companions`.
inline constexpr std::array<std::string_view, 2> companionFields{"scales", "zero_points"};

/// Custom ops and composites keep a map of settings in a FlexBuffer. Empty for any other bytes.
Attributes flexBufferFields(const Buffer& data);

struct GraphExtra : Native {
    std::int32_t debugMetadata = -1;

    Attributes describe() const override { return {}; }
};

struct SignatureExtra : Native {
    bool hasKey = true;
    std::string legacyTag;

    Attributes describe() const override { return {}; }
};

struct ModelExtra : Native {
    struct Metadata {
        std::string name;
        Buffer data;
    };

    std::uint32_t version = 3;
    std::string description;
    std::vector<Metadata> metadata;
    /// Of the main graph, as the metadata knows them.
    Interface interface;
    std::vector<Buffer> unnamedMetadata;
    std::vector<Buffer> unreferencedBuffers;
    /// The starts of the buffers that the file keeps after its FlatBuffer.
    std::set<const std::uint8_t*> appendedBuffers;
    std::vector<Attributes> externalBufferGroups;
    std::vector<Attributes> externalBuffers;
    /// Where the files that those groups name are looked for.
    std::filesystem::path weightFolder;
    Trailer trailer;
    UnknownFields unknownFields;

    Attributes describe() const override;
};

DType dtypeOf(std::int8_t tensorType);
std::int8_t tensorTypeOf(DType dtype);

} // namespace graft::tflite
