// A FlatBuffer may point at one part any number of times, so a small file can describe a huge model. These checks
// come before anything is copied out of it.

#include "core/formats/tflite/file/checks.h"

#include "core/formats/tflite/file/extras.h"
#include "core/graph/error.h"
#include "core/graph/limits.h"
#include "core/graph/print.h"

#include <model_generated.h>

#include <set>

namespace graft::tflite {
namespace {

template <typename Table>
using Tables = flatbuffers::Vector<flatbuffers::Offset<Table>>;

template <typename Table, typename Visit>
void forEachIn(const Tables<Table>* tables, Visit visit)
{
    for (flatbuffers::uoffset_t index = 0; tables && index < tables->size(); ++index)
        visit(*tables->Get(index));
}

std::int64_t lengthOf(const auto* vector)
{
    return vector ? vector->size() : 0;
}

void checkCount(std::int64_t count, std::int64_t limit, std::string_view things)
{
    if (count > limit)
        fail("it has {} {}, and Graft's limit is {}", count, things, limit);
}

[[noreturn]] void failRepeated()
{
    fail("it points at the same parts so often that it stands for far more than its size. Graft's limit is {} more",
         byteText(limits::repeatedBytes));
}

void checkCounts(const schema::Model& model)
{
    std::int64_t ops = 0;
    std::int64_t tensors = 0;
    checkCount(lengthOf(model.subgraphs()), limits::subgraphs, "subgraphs");
    forEachIn(model.subgraphs(), [&](const schema::SubGraph& graph) {
        ops += lengthOf(graph.operators());
        tensors += lengthOf(graph.tensors());
    });
    checkCount(ops, limits::ops, "ops");
    checkCount(tensors, limits::tensors, "tensors");
}

void checkTensors(const schema::Model& model)
{
    std::int64_t denseBytes = 0;
    const auto check = [&](const schema::Tensor& tensor) {
        const auto name = [&] { return flatbuffers::GetString(tensor.name()); };
        if (const auto rank = std::max(lengthOf(tensor.shape()), lengthOf(tensor.shape_signature()));
            rank > limits::rank)
            fail("'{}' has rank {}, and Graft's limit is {}", name(), rank, limits::rank);
        if (!tensor.sparsity() || !tensor.shape())
            return;
        const TensorType type{dtypeOf(static_cast<std::int8_t>(tensor.type())),
                              Shape(tensor.shape()->begin(), tensor.shape()->end())};
        denseBytes += type.byteCount().value_or(limits::sparseBytes + 1);
        if (denseBytes > limits::sparseBytes)
            fail("with '{}', which is {}, its sparse tensors expand to over Graft's limit of {}", name(),
                 typeText(type), byteText(limits::sparseBytes));
    };
    forEachIn(model.subgraphs(), [&](const schema::SubGraph& graph) { forEachIn(graph.tensors(), check); });
}

/// What reading and exporting would copy. Buffers of the same bytes stay shared, but those that only overlap do not.
void checkExpansion(const schema::Model& model, const Buffer& file, std::size_t flatBufferSize)
{
    const auto spend = [](std::uint64_t& budget, std::uint64_t bytes) {
        if (bytes > budget)
            failRepeated();
        budget -= bytes;
    };
    std::uint64_t inMemory = flatBufferSize + limits::repeatedBytes;
    std::uint64_t onDisk = file.size() + limits::repeatedBytes;
    // The reader reports a range that leaves the file, with a clearer message.
    const auto appended = [&](std::uint64_t offset, std::uint64_t size) {
        return offset > 1 && offset <= file.size() && size <= file.size() - offset ? size : 0;
    };

    spend(inMemory, listedBytes(tableType("Model"), &model, tableType("Buffer")));
    const auto* codes = model.operator_codes();
    forEachIn(model.subgraphs(), [&](const schema::SubGraph& graph) {
        forEachIn(graph.operators(), [&](const schema::Operator& op) {
            if (op.opcode_index() < lengthOf(codes))
                spend(inMemory, static_cast<std::uint64_t>(lengthOf(codes->Get(op.opcode_index())->custom_code())));
            spend(onDisk, appended(op.large_custom_options_offset(), op.large_custom_options_size()));
        });
    });
    std::set<std::pair<std::uint64_t, std::uint64_t>> ranges;
    forEachIn(model.buffers(), [&](const schema::Buffer& buffer) {
        std::pair range(buffer.offset(), appended(buffer.offset(), buffer.size()));
        if (buffer.offset() <= 1 && buffer.data())
            range = {buffer.data()->data() - file.data(), buffer.data()->size()};
        if (range.second > 0 && ranges.insert(range).second)
            spend(onDisk, range.second);
    });
}

} // namespace

std::size_t verifiedSize(const Buffer& file)
{
    const std::size_t limit = std::min<std::size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
    // Each table needs an offset of its own, unless the one that holds the offset is itself shared.
    constexpr std::size_t spareTables = 1 << 16;
    const std::size_t mostTables = limit / sizeof(flatbuffers::uoffset_t) + spareTables;
    flatbuffers::Verifier::Options options;
    options.max_tables = static_cast<flatbuffers::uoffset_t>(std::min<std::size_t>(mostTables, limits::records));
    flatbuffers::Verifier verifier(file.data(), limit, options);
    if (verifier.VerifyOffset(0) == 0 || !schema::GetModel(file.data())->Verify(verifier)) {
        if (verifier.VerifyComplexity())
            fail("the model is cut off or damaged: it points past its own {} bytes, or at the wrong ones. If it was "
                 "downloaded, download it again",
                 file.size());
        if (mostTables < limits::records)
            fail("it points at the same tables so often that it has more of them than its {} bytes can hold",
                 file.size());
        fail("it has more tables than Graft's limit of {}", limits::records);
    }
    const std::size_t size = verifier.GetComputedSize() == 0 ? limit : verifier.GetComputedSize();
    const schema::Model& model = *schema::GetModel(file.data());
    checkCounts(model);
    checkExpansion(model, file, size);
    checkTensors(model);
    return size;
}

} // namespace graft::tflite
