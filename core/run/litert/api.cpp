#include "core/run/litert/api.h"

#include "core/graph/error.h"

#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <map>

namespace graft::litert {
namespace {

/// Its functions have changed their parameters between releases under the same names, and it does not tell its own
/// release, so whoever unpacks it notes that in a file beside it.
void checkRelease(const std::filesystem::path& library)
{
    std::string release;
    std::ifstream(library.parent_path() / "RELEASE") >> release;
    if (release != liteRtRelease)
        fail("{} is LiteRT {}, and Graft needs {}", library.string(),
             release.empty() ? "of an unknown release" : release, liteRtRelease);
}

Api open(const std::string& path)
{
    checkRelease(path);
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail("the LiteRT library does not load: {}", dlerror());
    const auto bind = [&]<typename Function>(Function*& function, const char* name) {
        function = reinterpret_cast<Function*>(dlsym(library, name));
        if (!function)
            fail("{} has no {}, so it is not LiteRT {}", path, name, liteRtRelease);
    };
    Api api{};
    bind(api.createEnvironment, "LiteRtCreateEnvironment");
    bind(api.createModelFromBuffer, "LiteRtCreateModelFromBuffer");
    bind(api.destroyModel, "LiteRtDestroyModel");
    bind(api.createOptions, "LiteRtCreateOptions");
    bind(api.destroyOptions, "LiteRtDestroyOptions");
    bind(api.setHardwareAccelerators, "LiteRtSetOptionsHardwareAccelerators");
    bind(api.createOpaqueOptions, "LiteRtCreateOpaqueOptions");
    bind(api.addOpaqueOptions, "LiteRtAddOpaqueOptions");
    bind(api.createCompiledModel, "LiteRtCreateCompiledModel");
    bind(api.destroyCompiledModel, "LiteRtDestroyCompiledModel");
    bind(api.resizeInput, "LiteRtCompiledModelResizeInputTensorNonStrict");
    bind(api.getInputLayout, "LiteRtGetCompiledModelInputTensorLayout");
    bind(api.getOutputLayouts, "LiteRtGetCompiledModelOutputTensorLayouts");
    bind(api.createHostBuffer, "LiteRtCreateTensorBufferFromHostMemory");
    bind(api.destroyBuffer, "LiteRtDestroyTensorBuffer");
    bind(api.run, "LiteRtRunCompiledModel");
    bind(api.getInputRequirements, "LiteRtGetCompiledModelInputBufferRequirements");
    bind(api.getOutputRequirements, "LiteRtGetCompiledModelOutputBufferRequirements");
    bind(api.createBufferFor, "LiteRtCreateManagedTensorBufferFromRequirements");
    bind(api.lockBuffer, "LiteRtLockTensorBuffer");
    bind(api.unlockBuffer, "LiteRtUnlockTensorBuffer");
    bind(api.getProfiler, "LiteRtCompiledModelGetProfiler");
    bind(api.resetProfiler, "LiteRtResetProfiler");
    bind(api.startProfiler, "LiteRtStartProfiler");
    bind(api.stopProfiler, "LiteRtStopProfiler");
    bind(api.countEvents, "LiteRtGetNumProfilerEvents");
    bind(api.getEvents, "LiteRtGetProfilerEvents");
    // It would otherwise load the GPU's library too.
    const EnvironmentOption cpuOnly{EnvironmentOption::Tag::Accelerators, EnvironmentOption::Type::Integer,
                                    cpuAccelerator};
    if (api.createEnvironment(1, &cpuOnly, &api.environment) != 0)
        fail("LiteRT cannot start");
    return api;
}

} // namespace

RankedType rankedType(DType dtype, const Shape& shape)
{
    using enum DType;
    static const std::map<DType, int> codes{{Float32, 1}, {Int32, 2},     {UInt8, 3},    {Int64, 4},    {Bool, 6},
                                            {Int16, 7},   {Complex64, 8}, {Int8, 9},     {Float16, 10}, {Float64, 11},
                                            {UInt32, 16}, {UInt16, 17},   {BFloat16, 19}};
    if (!codes.contains(dtype) || shape.size() > Layout::largestRank)
        fail("a tensor of {} cannot be passed to LiteRT", typeText({dtype, shape}));
    RankedType type{codes.at(dtype)};
    type.layout.rank = shape.size();
    std::ranges::copy(shape, type.layout.dimensions.begin());
    return type;
}

Shape shapeOf(const Layout& layout)
{
    if (layout.rank > Layout::largestRank)
        fail("a tensor of rank {} cannot be passed to LiteRT", +layout.rank);
    return {layout.dimensions.begin(), layout.dimensions.begin() + layout.rank};
}

const Api& load(const std::string& path)
{
    static std::map<std::string, Api> loaded;
    const auto found = loaded.find(path);
    return found != loaded.end() ? found->second : loaded[path] = open(path);
}

} // namespace graft::litert
