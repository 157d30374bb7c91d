#pragma once

#include <cstdint>
#include <memory>
#include <string>

/// The few slots of ONNX Runtime's table of C functions that Graft calls. Its wheel has no headers, so they are
/// declared here. Later releases only add to the table.
namespace graft::onnxruntime {

using Handle = void*;
/// Null for success.
using Status = void*;
using Owned = std::unique_ptr<void, void (*)(void*)>;

/// `packaging/dev` pins the same one.
inline constexpr std::string_view libraryName = "libonnxruntime.so.1.32.0";

struct Api {
    const char* (*errorMessage)(Status);
    void (*releaseStatus)(Status);

    Status (*createOptions)(Handle*);
    Status (*setOptimizationLevel)(Handle, int);
    Status (*setThreads)(Handle, int);
    Status (*enableProfiling)(Handle, const char* pathPrefix);
    Status (*addWeightFiles)(Handle, const char* const* names, const void* const* data, const std::size_t* sizes,
                             std::size_t count);
    void (*releaseOptions)(Handle);

    Status (*createSession)(Handle environment, const void* model, std::size_t size, Handle options, Handle*);
    Status (*run)(Handle session, Handle runOptions, const char* const* inputNames, const Handle* inputs,
                  std::size_t inputCount, const char* const* outputNames, std::size_t outputCount, Handle* outputs);
    Status (*inputCount)(Handle, std::size_t*);
    Status (*outputCount)(Handle, std::size_t*);
    Status (*inputName)(Handle, std::size_t, Handle allocator, char**);
    Status (*outputName)(Handle, std::size_t, Handle allocator, char**);
    Status (*endProfiling)(Handle, Handle allocator, char** path);
    Status (*freeText)(Handle allocator, void*);
    void (*releaseSession)(Handle);

    Status (*createTensor)(Handle memory, const void* data, std::size_t size, const std::int64_t* shape,
                           std::size_t rank, int type, Handle*);
    Status (*isTensor)(Handle, int*);
    Status (*tensorData)(Handle, void**);
    Status (*tensorType)(Handle, Handle*);
    Status (*elementType)(Handle, int*);
    Status (*rank)(Handle, std::size_t*);
    Status (*dimensions)(Handle, std::int64_t*, std::size_t);
    void (*releaseType)(Handle);
    void (*releaseValue)(Handle);

    Handle environment;
    Handle memory;
    Handle allocator;
};

/// Once for each path. Throws `Error` if it is not ONNX Runtime.
const Api& load(const std::string& path);

} // namespace graft::onnxruntime
