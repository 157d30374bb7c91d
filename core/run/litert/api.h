#pragma once

#include <array>
#include <cstdint>
#include <string>

/// The few parts of LiteRT's C interface that Graft calls. Its wheel has no headers, so they are declared here,
/// as the release `liteRtRelease` has them.
namespace graft::litert {

using Status = int;
using Handle = void*;

/// `packaging/dev` pins the same one.
inline constexpr std::string_view liteRtRelease = "2.2.0";
inline constexpr int cpuAccelerator = 1;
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

struct Api {
    Status (*createEnvironment)(int optionCount, const void* options, Handle* environment);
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
    void (*destroyBuffer)(Handle buffer);
    Status (*run)(Handle compiled, std::size_t signature, std::size_t inputCount, Handle* inputs,
                  std::size_t outputCount, Handle* outputs);

    /// One for the whole process.
    Handle environment;
};

/// Loads the library once. Throws `Error` if it is missing or is another release.
const Api& load(const std::string& path);

} // namespace graft::litert
