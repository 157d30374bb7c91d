#include "core/run/onnxruntime/api.h"

#include "core/graph/error.h"

#include <dlfcn.h>

#include <cstdlib>
#include <map>

namespace graft::onnxruntime {
namespace {

/// The first that has all of the slots below.
constexpr std::uint32_t apiVersion = 18;

struct ApiBase {
    void* const* (*table)(std::uint32_t version);
};

Api open(const std::string& path)
{
    // Otherwise it stores an id of the device, and reports to its makers.
    setenv("ORT_DISABLE_TELEMETRY", "1", 1);
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail("the ONNX Runtime library does not load: {}", dlerror());
    auto* const base = reinterpret_cast<const ApiBase* (*)()>(dlsym(library, "OrtGetApiBase"));
    void* const* table = base ? base()->table(apiVersion) : nullptr;
    if (!table)
        fail("{} is not ONNX Runtime 1.{} or later", path, apiVersion);
    const auto bind = [&]<typename Function>(Function*& function, std::size_t slot) {
        function = reinterpret_cast<Function*>(table[slot]);
    };
    Api api{};
    bind(api.errorMessage, 2);
    bind(api.createSession, 8);
    bind(api.run, 9);
    bind(api.createOptions, 10);
    bind(api.enableProfiling, 14);
    bind(api.setOptimizationLevel, 23);
    bind(api.setThreads, 24);
    bind(api.inputCount, 30);
    bind(api.outputCount, 31);
    bind(api.inputName, 36);
    bind(api.outputName, 37);
    bind(api.createTensor, 49);
    bind(api.isTensor, 50);
    bind(api.tensorData, 51);
    bind(api.elementType, 60);
    bind(api.rank, 61);
    bind(api.dimensions, 62);
    bind(api.tensorType, 65);
    bind(api.freeText, 76);
    bind(api.releaseStatus, 93);
    bind(api.releaseSession, 95);
    bind(api.releaseValue, 96);
    bind(api.releaseType, 99);
    bind(api.releaseOptions, 100);
    bind(api.endProfiling, 110);
    bind(api.addWeightFiles, 279);

    Status (*createEnvironment)(int logLevel, const char* name, Handle*) = nullptr;
    Status (*disableTelemetry)(Handle) = nullptr;
    Status (*createMemory)(int allocatorType, int memoryType, Handle*) = nullptr;
    Status (*defaultAllocator)(Handle*) = nullptr;
    bind(createEnvironment, 3);
    bind(disableTelemetry, 6);
    bind(createMemory, 69);
    bind(defaultAllocator, 78);
    constexpr int fatalOnly = 4;
    if (createEnvironment(fatalOnly, "graft", &api.environment) || disableTelemetry(api.environment) ||
        createMemory(0, 0, &api.memory) || defaultAllocator(&api.allocator))
        fail("ONNX Runtime cannot start");
    return api;
}

} // namespace

const Api& load(const std::string& path)
{
    static std::map<std::string, Api> loaded;
    const auto found = loaded.find(path);
    return found != loaded.end() ? found->second : loaded[path] = open(path);
}

} // namespace graft::onnxruntime
