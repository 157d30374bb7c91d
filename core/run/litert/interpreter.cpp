#include "core/run/interpreter.h"

#include "core/graph/error.h"
#include "core/run/litert/api.h"
#include "core/run/litert/error_log.h"
#include "core/run/litert/profiler.h"

#include <chrono>
#include <map>

namespace graft::litert {
namespace {

constexpr std::int64_t largestOutput = std::int64_t{1} << 31;
constexpr std::size_t spareRoom = std::size_t{4} << 20;
constexpr std::size_t allSpareRoom = std::size_t{2} << 30;

/// Aligned, and longer than asked, since XNNPACK reads a little past the end. Until it is written it costs no memory.
Owned allocate(std::size_t size)
{
    Owned bytes(std::aligned_alloc(hostAlignment, (size / hostAlignment + 2) * hostAlignment), std::free);
    if (!bytes)
        fail("there is not enough memory to run it");
    return bytes;
}

Owned alignedCopy(const Buffer& data)
{
    Owned bytes = allocate(data.size());
    if (!data.empty())
        std::memcpy(bytes.get(), data.data(), data.size());
    std::memset(static_cast<std::uint8_t*>(bytes.get()) + data.size(), 0, hostAlignment);
    return bytes;
}

/// Memory of ours that LiteRT reads or writes.
struct HostBuffer {
    Owned bytes;
    std::size_t size;
    Owned handle;
};

class CompiledModel final : public Interpreter {
public:
    explicit CompiledModel(const Program& program)
        : m_api(load(program.library)),
          m_outputTypes(program.outputTypes),
          m_customOps(program.customOps),
          m_file(program.model.pieces.at(0))
    {
        constexpr std::array modes{"builtin", "reference", "xnnpack"};
        loadModel(program);
        Handle made = nullptr;
        check(m_api.createOptions(&made), "load");
        m_options = {made, m_api.destroyOptions};
        check(m_api.setHardwareAccelerators(m_options.get(), cpuAccelerator), "load");
        const std::string settings = fmt::format("kernel_mode = \"{}\"\nnum_threads = {}\n",
                                                 modes.at(static_cast<std::size_t>(program.kernels)), program.threads);
        // This release reads the same settings under two names: one turns XNNPACK off, the other picks the kernels.
        addOptions("xnnpack", settings);
        addOptions("cpu_delegate", settings);
        if (program.isProfiled)
            addOptions("runtime_options_string", "enable_profiling = true\n");
        check(m_api.createCompiledModel(m_api.environment, m_model.get(), m_options.get(), &made), "load");
        m_compiled = {made, m_api.destroyCompiledModel};
    }

    Sample run(const Sample& inputs) override
    {
        m_log.listen();
        bindInputs(inputs);
        growOutputs();
        // An output whose size depends on the data stops the run when it outgrows its buffer, and has its size then.
        while (invoke() != 0) {
            if (!growOutputs())
                check(1, "run");
            m_log.clear();
            // Otherwise each of thousands of such outputs would cost a run of its own.
            growOutputs(std::min(spareRoom, allSpareRoom / m_outputs.size()));
        }
        Sample results;
        for (const TensorType& type : outputTypes()) {
            const HostBuffer& buffer = m_outputs[results.size()];
            const auto* bytes = static_cast<const std::uint8_t*>(buffer.bytes.get());
            if (sizeOf(type) > buffer.size)
                fail("LiteRT did not write an output");
            results.push_back({type.dtype, type.shape, Buffer(nullptr, {bytes, sizeOf(type)})});
        }
        return results;
    }

    double secondsOfOneMoreRun() override
    {
        const auto start = std::chrono::steady_clock::now();
        check(invoke(), "run");
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    Trace traceOfOneMoreRun() override
    {
        return traceOf(m_api, m_compiled.get(), [this] { check(invoke(), "run"); });
    }

private:
    void addOptions(const char* name, const std::string& settings)
    {
        Handle made = nullptr;
        check(m_api.createOpaqueOptions(name, strdup(settings.c_str()), std::free, &made), "load");
        check(m_api.addOpaqueOptions(m_options.get(), made), "load");
    }
    /// The loader refuses state, though the interpreter behind it runs such models. That one is built later, from the
    /// same bytes, so the state is hidden from the loader alone.
    void loadModel(const Program& program)
    {
        // A message lies in memory of its own, and interpreters open one after the other.
        const std::span file(const_cast<std::uint8_t*>(m_file.data()), m_file.size());
        std::map<std::size_t, std::uint8_t> hidden;
        for (const std::size_t offset : program.stateBytes)
            hidden.emplace(offset, std::exchange(file[offset], 0));
        Handle made = nullptr;
        check(m_api.createModelFromBuffer(m_api.environment, file.data(), file.size(), &made), "load");
        m_model = {made, m_api.destroyModel};
        for (const auto& [offset, byte] : hidden)
            file[offset] = byte;
    }

    void check(Status status, std::string_view action) const
    {
        if (status == 0)
            return;
        // For the custom ops that a delegate may take over, LiteRT has a placeholder that does not know its name.
        const std::string reason = m_log.firstError();
        throw RuntimeRefused(
            reason.find("Stub operation") == std::string::npos
                ? fmt::format("LiteRT cannot {} it: {}", action, reason)
                : fmt::format("LiteRT cannot run it: one of its custom ops ({}) has no kernel", m_customOps));
    }

    static std::size_t sizeOf(const TensorType& type)
    {
        const std::int64_t bytes = type.byteCount().value_or(largestOutput);
        if (bytes >= largestOutput)
            fail("an output of {} cannot be compared", typeText(type));
        return static_cast<std::size_t>(bytes);
    }

    HostBuffer wrap(Owned bytes, std::size_t size, const TensorType& type) const
    {
        const RankedType ranked = rankedType(type.dtype, type.shape);
        Handle handle = nullptr;
        size = std::max<std::size_t>(size, 1);
        check(m_api.createHostBuffer(&ranked, bytes.get(), size, nullptr, &handle), "run");
        return {std::move(bytes), size, {handle, m_api.destroyBuffer}};
    }

    void bindInputs(const Sample& inputs)
    {
        std::vector<HostBuffer> buffers;
        for (const Tensor& input : inputs) {
            Layout present;
            check(m_api.getInputLayout(m_compiled.get(), 0, buffers.size(), &present), "run");
            if (shapeOf(present) != input.shape) {
                const std::vector<int> sizes(input.shape.begin(), input.shape.end());
                check(m_api.resizeInput(m_compiled.get(), 0, buffers.size(), sizes.data(), sizes.size()), "run");
            }
            buffers.push_back(wrap(alignedCopy(input.data), input.data.size(), input.type()));
        }
        m_inputs = std::move(buffers);
    }

    std::vector<TensorType> outputTypes() const
    {
        // One to spare, as a rank above the largest overruns its layout.
        std::vector<Layout> layouts(m_outputTypes.size() + 1);
        check(m_api.getOutputLayouts(m_compiled.get(), 0, m_outputTypes.size(), layouts.data(), false), "run");
        std::vector<TensorType> types;
        types.reserve(m_outputTypes.size());
        for (const DType dtype : m_outputTypes)
            types.push_back({dtype, shapeOf(layouts[types.size()])});
        return types;
    }

    /// Whether any output needed more room than it had.
    bool growOutputs(std::size_t least = 0)
    {
        bool grew = false;
        for (std::size_t index = 0; const TensorType& type : outputTypes()) {
            if (const std::size_t size = std::max(sizeOf(type), least);
                index == m_outputs.size() || size > m_outputs[index].size) {
                HostBuffer buffer = wrap(allocate(size), size, type);
                std::memset(buffer.bytes.get(), 0, sizeOf(type) + hostAlignment);
                if (index == m_outputs.size())
                    m_outputs.push_back(std::move(buffer));
                else
                    m_outputs[index] = std::move(buffer);
                grew = true;
            }
            ++index;
        }
        return grew;
    }

    Status invoke()
    {
        const auto handlesOf = [](const std::vector<HostBuffer>& buffers) {
            // Never empty, since LiteRT refuses a null list.
            std::vector<Handle> handles(buffers.size() + 1);
            std::ranges::transform(buffers, handles.begin(),
                                   [](const HostBuffer& buffer) { return buffer.handle.get(); });
            return handles;
        };
        return m_api.run(m_compiled.get(), 0, m_inputs.size(), handlesOf(m_inputs).data(), m_outputs.size(),
                         handlesOf(m_outputs).data());
    }

    const Api& m_api;
    ErrorLog m_log;
    std::vector<DType> m_outputTypes;
    std::string m_customOps;
    Buffer m_file;
    std::vector<HostBuffer> m_inputs;
    std::vector<HostBuffer> m_outputs;
    Owned m_model{nullptr, nullptr};
    Owned m_options{nullptr, nullptr};
    Owned m_compiled{nullptr, nullptr};
};

} // namespace

std::unique_ptr<Interpreter> interpreterFor(const Program& program)
{
    load(program.library);
    return program.model.pieces.empty() || program.model.pieces.front().empty()
               ? nullptr
               : std::make_unique<CompiledModel>(program);
}

} // namespace graft::litert
