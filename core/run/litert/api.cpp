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
    if (api.createEnvironment(0, nullptr, &api.environment) != 0)
        fail("LiteRT cannot start");
    return api;
}

} // namespace

const Api& load(const std::string& path)
{
    static std::map<std::string, Api> loaded;
    const auto found = loaded.find(path);
    return found != loaded.end() ? found->second : loaded[path] = open(path);
}

} // namespace graft::litert
