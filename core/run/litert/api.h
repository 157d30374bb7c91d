#pragma once

#include "core/graph/tensor_type.h"
#include <array>
#include <cstdint>
#include <memory>
#include <string>

/// The few parts of LiteRT's C interface that Graft calls. Its wheel has no headers, so they are declared here,
/// as the release `liteRtRelease` has them.
namespace graft::litert {

using Status = int;
using Handle = void*;
using Owned = std::unique_ptr<void, void (*)(void*)>;

/// `packaging/dev` pins the same one.
inline constexpr std::string_view liteRtRelease = "2.2.0";
inline constexpr int cpuAccelerator = 1;
inline constexpr int gpuAccelerator = 2;
inline constexpr std::size_t hostAlignment = 64;

struct Layout {
    static constexpr std::size_t largestRank = 8;

    unsigned rank : 7 = 0;
    unsigned hasStrides : 1 = 0;
    std::array<std::int32_t, largestRank> dimensions{};
    std::array<std::uint32_t, largestRank> strides{};
};

struct RankedType {
    int elementType = 0;
    Layout layout;
};

static_assert(sizeof(RankedType) == 72);

struct EnvironmentOption {
    enum class Tag : int { LibraryFolder = 22, Accelerators = 24 };
    enum class Type : int { Integer = 2, Text = 8 };

    Tag tag;
    alignas(8) Type type;
    /// The number, or the address of the text.
    std::intptr_t value;
};
static_assert(sizeof(EnvironmentOption) == 24);

struct ProfilerEvent {
    enum class Type : int { General = 1, Op = 2, DelegateOp = 4, DelegateOperator = 8 };

    const char* tag;
    Type type;
    /// In microseconds. XNNPACK's operators have no start.
    std::uint64_t start;
    std::uint64_t elapsed;
    std::array<std::size_t, 6> memory;
    std::uint64_t index;
    std::uint64_t subgraph;
    int source;
};
static_assert(sizeof(ProfilerEvent) == 104);

struct Api {
    Status (*createEnvironment)(int optionCount, const EnvironmentOption* options, Handle* environment);
    Status (*createModelFromBuffer)(Handle environment, const void* bytes, std::size_t size, Handle* model);
    void (*destroyModel)(Handle model);
    Status (*createOptions)(Handle* options);
    void (*destroyOptions)(Handle options);
    Status (*setHardwareAccelerators)(Handle options, int accelerators);
    Status (*createOpaqueOptions)(const char* name, void* payload, void (*release)(void*), Handle* opaque);
    Status (*addOpaqueOptions)(Handle options, Handle opaque);
    Status (*createCompiledModel)(Handle environment, Handle model, Handle options, Handle* compiled);
    void (*destroyCompiledModel)(Handle compiled);
    Status (*resizeInput)(Handle compiled, std::size_t signature, std::size_t input, const int* sizes,
                          std::size_t rank);
    Status (*getInputLayout)(Handle compiled, std::size_t signature, std::size_t input, Layout* layout);
    Status (*getOutputLayouts)(Handle compiled, std::size_t signature, std::size_t count, Layout* layouts,
                               bool allocate);
    Status (*createHostBuffer)(const RankedType* type, void* bytes, std::size_t size, void (*release)(void*),
                               Handle* buffer);
    Status (*getInputRequirements)(Handle compiled, std::size_t signature, std::size_t input, Handle* requirements);
    Status (*getOutputRequirements)(Handle compiled, std::size_t signature, std::size_t output, Handle* requirements);
    Status (*createBufferFor)(Handle environment, const RankedType* type, Handle requirements, Handle* buffer);
    Status (*lockBuffer)(Handle buffer, void** bytes, int isForWriting);
    Status (*unlockBuffer)(Handle buffer);
    void (*destroyBuffer)(Handle buffer);
    Status (*run)(Handle compiled, std::size_t signature, std::size_t inputCount, Handle* inputs,
                  std::size_t outputCount, Handle* outputs);

    Status (*getProfiler)(Handle compiled, Handle* profiler);
    Status (*resetProfiler)(Handle profiler);
    Status (*startProfiler)(Handle profiler);
    Status (*stopProfiler)(Handle profiler);
    Status (*countEvents)(Handle profiler, int* count);
    Status (*getEvents)(Handle profiler, int count, ProfilerEvent* events);

    /// One for the whole process, with the CPU alone.
    Handle environment;
};

/// Loads the library once. Throws `Error` if it is missing or is another release.
const Api& load(const std::string& path);

/// Throws `Error` for a type that LiteRT has no code for.
RankedType rankedType(DType dtype, const Shape& shape);
Shape shapeOf(const Layout& layout);

} // namespace graft::litert
