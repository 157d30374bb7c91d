// The accelerator is a library of its own beside LiteRT's, and takes only buffers that it has asked for.

#include "core/run/interpreter.h"
#include "core/run/litert/api.h"
#include "core/run/litert/error_log.h"

#include <cstring>
#include <filesystem>

namespace graft::litert {
namespace {

class GpuModel {
public:
    explicit GpuModel(const Program& program) : m_api(load(program.library)), m_program(program) {}

    /// Says which ops it takes.
    GpuReply compile()
    {
        using Option = EnvironmentOption;
        const std::string folder = std::filesystem::path(m_program.library).parent_path();
        if (!std::filesystem::exists(folder + "/libLiteRtWebGpuAccelerator.so"))
            fail("LiteRT's GPU accelerator is missing from {}", folder);
        const std::array settings{
            Option{Option::Tag::LibraryFolder, Option::Type::Text, reinterpret_cast<std::intptr_t>(folder.c_str())},
            Option{Option::Tag::Accelerators, Option::Type::Integer, cpuAccelerator | gpuAccelerator}};
        check(m_api.createEnvironment(settings.size(), settings.data(), &m_environment));
        const Buffer& file = m_program.model.pieces.at(0);
        Handle made = nullptr;
        check(m_api.createModelFromBuffer(m_environment, file.data(), file.size(), &made));
        m_model = {made, m_api.destroyModel};
        check(m_api.createOptions(&made));
        m_options = {made, m_api.destroyOptions};
        check(m_api.setHardwareAccelerators(m_options.get(), cpuAccelerator | gpuAccelerator));
        // In float16, its usual precision, a wrong kernel could not be told from rounding.
        check(m_api.createOpaqueOptions("gpu_options", strdup("precision = 2\n"), std::free, &made));
        check(m_api.addOpaqueOptions(m_options.get(), made));
        const Status status = m_api.createCompiledModel(m_environment, m_model.get(), m_options.get(), &made);
        if (status == 0)
            m_compiled = {made, m_api.destroyCompiledModel};

        // It tells these things only in its log.
        GpuReply reply;
        for (const std::string& line : m_log.lines()) {
            reply.hasDriver &= line.find("Failed to initialize WebGPU environment") == std::string::npos;
            // "29 operations will run on the GPU, and the remaining 2 operations will run on the CPU.", or "No
            // operations…".
            if (line.find("operations will run on the GPU") != std::string::npos) {
                const std::size_t end = line.rfind(" operations will run on the CPU");
                reply.acceleratedOps += std::strtoll(line.c_str(), nullptr, 10);
                reply.otherOps += std::strtoll(line.c_str() + line.rfind(' ', end - 1) + 1, nullptr, 10);
            }
        }
        if (reply.hasDriver)
            check(status);
        return reply;
    }

    Sample run(const Sample& inputs)
    {
        m_log.clear();
        std::vector<Handle> given;
        for (const Tensor& input : inputs) {
            given.push_back(addBuffer(m_api.getInputRequirements, given.size(), input.type()));
            withBytes(given.back(), true,
                      [&](void* bytes) { std::memcpy(bytes, input.data.data(), input.data.size()); });
        }
        const std::size_t count = m_program.outputTypes.size();
        std::vector<Layout> layouts(count + 1);
        check(m_api.getOutputLayouts(m_compiled.get(), 0, count, layouts.data(), false));
        Sample results;
        std::vector<Handle> taken;
        for (const DType dtype : m_program.outputTypes) {
            results.push_back({dtype, shapeOf(layouts[taken.size()])});
            taken.push_back(addBuffer(m_api.getOutputRequirements, taken.size(), results.back().type()));
        }
        check(m_api.run(m_compiled.get(), 0, given.size(), given.data(), count, taken.data()));
        for (std::size_t slot = 0; slot < count; ++slot) {
            const auto size = static_cast<std::size_t>(results[slot].type().byteCount().value_or(0));
            withBytes(taken[slot], false, [&](void* bytes) {
                results[slot].data = Buffer::ofText({static_cast<const char*>(bytes), size});
            });
        }
        return results;
    }

private:
    void check(Status status) const
    {
        if (status != 0)
            throw RuntimeRefused(m_log.firstError());
    }

    Handle addBuffer(decltype(Api::getInputRequirements) getRequirements, std::size_t slot, const TensorType& type)
    {
        Handle requirements = nullptr;
        check(getRequirements(m_compiled.get(), 0, slot, &requirements));
        const RankedType ranked = rankedType(type.dtype, type.shape);
        Handle buffer = nullptr;
        check(m_api.createBufferFor(m_environment, &ranked, requirements, &buffer));
        return m_buffers.emplace_back(buffer, m_api.destroyBuffer).get();
    }

    void withBytes(Handle buffer, bool isForWriting, const std::function<void(void*)>& use) const
    {
        void* bytes = nullptr;
        check(m_api.lockBuffer(buffer, &bytes, isForWriting ? 1 : 0));
        use(bytes);
        check(m_api.unlockBuffer(buffer));
    }

    ErrorLog m_log;
    const Api& m_api;
    const Program& m_program;
    /// It lasts as long as the process, which serves this one model.
    Handle m_environment = nullptr;
    Owned m_model{nullptr, nullptr};
    Owned m_options{nullptr, nullptr};
    Owned m_compiled{nullptr, nullptr};
    std::vector<Owned> m_buffers;
};

} // namespace

GpuReply runOnGpu(const GpuRequest& request)
{
    GpuModel model(request.program);
    GpuReply reply = model.compile();
    if (reply.hasDriver)
        reply.results = model.run(request.sample);
    return reply;
}

} // namespace graft::litert
