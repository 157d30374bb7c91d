#include "tests/support/raw_model.h"

#include "core/formats/tflite/file/reflection.h"

#include <flatbuffers/flatbuffers.h>

namespace graft::test {
namespace {

std::string littleEndian(std::size_t number, int bytes)
{
    std::string text;
    for (int byte = 0; byte < bytes; ++byte)
        text += static_cast<char>(number >> (8 * byte));
    return text;
}

std::uint32_t checksumOf(std::string_view bytes)
{
    std::uint32_t crc = UINT32_MAX;
    for (const char byte : bytes) {
        crc ^= static_cast<std::uint8_t>(byte);
        for (int bit = 0; bit < 8; ++bit)
            crc = (crc >> 1) ^ (0xedb88320 * (crc & 1));
    }
    return ~crc;
}

} // namespace

RawModel::RawModel()
    : model{{"version", std::int64_t{3}}},
      graph{{"inputs", Ints{0}}, {"outputs", Ints{2}}},
      codes(1),
      buffers{{}, {{"data", Buffer::of(std::vector<float>{1, 2, 3, 4})}}},
      tensors{{{"name", std::string("x")}, {"shape", Ints{1, 4}}},
              {{"name", std::string("weights")}, {"shape", Ints{4}}, {"buffer", std::int64_t{1}}},
              {{"name", std::string("y")}, {"shape", Ints{1, 4}}}},
      operators{{{"inputs", Ints{0, 1}}, {"outputs", Ints{2}}}}
{
}

Buffer RawModel::bytes() const
{
    Attributes main = graph;
    main.set("tensors", tensors);
    main.set("operators", operators);
    Attributes root = model;
    root.set("operator_codes", codes);
    root.set("buffers", buffers);
    root.set("subgraphs", Records{main});
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(flatbuffers::Offset<void>(tflite::writeTable(builder, tflite::tableType("Model"), root)), "TFL3");
    return Buffer::of(std::vector(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()));
}

Attributes fieldsOf(const Buffer& file)
{
    tflite::UnknownFields unknown;
    return tflite::readTable(tflite::tableType("Model"), flatbuffers::GetRoot<flatbuffers::Table>(file.data()),
                             unknown);
}

const Records& recordsIn(const Attributes& record, std::string_view name)
{
    static const Records none;
    const auto* records = std::get_if<Records>(record.find(name));
    return records ? *records : none;
}

std::string zipOf(std::string_view name, std::string_view contents, std::uint32_t start)
{
    const std::string sizes = std::string(8, '\0') + littleEndian(checksumOf(contents), 4) +
                              littleEndian(contents.size(), 4) + littleEndian(contents.size(), 4) +
                              littleEndian(name.size(), 2) + littleEndian(0, 2);
    const std::string file = "PK\3\4" + littleEndian(20, 2) + sizes + std::string(name) + std::string(contents);
    const std::string entry = "PK\1\2" + littleEndian(20, 2) + littleEndian(20, 2) + sizes + std::string(10, '\0') +
                              littleEndian(start, 4) + std::string(name);
    return file + entry + "PK\5\6" + littleEndian(0, 4) + littleEndian(1, 2) + littleEndian(1, 2) +
           littleEndian(entry.size(), 4) + littleEndian(start + file.size(), 4) + littleEndian(0, 2);
}

} // namespace graft::test
