#include "core/run/interpreter.h"

#include "core/formats/onnx/file/data_types.h"
#include "core/formats/onnx/format.h"
#include "core/run/onnxruntime/api.h"
#include "core/run/onnxruntime/profiler.h"

#include <chrono>
#include <regex>

namespace graft::onnxruntime {
namespace {

/// Without the places in ONNX Runtime's own sources, and on one line.
std::string plainReason(const char* message)
{
    // The matcher's stack grows with the text.
    constexpr std::size_t longest = 1000;
    static const std::regex place(
        R"((/onnxruntime_src/\S+ (.*?\(.*?\)( const)?( \[with .*?\])? )?)|( Name:'\d+\.\d+' Status Message:?)|(\.?\s*$))");
    return std::regex_replace(std::regex_replace(std::string(message).substr(0, longest), std::regex(R"(\s+)"), " "),
                              place, "");
}

/// It is removed when the last copy goes.
std::shared_ptr<const std::filesystem::path> temporaryFolder()
{
    std::string name = std::filesystem::temp_directory_path() / "graft-XXXXXX";
    if (!mkdtemp(name.data()))
        fail("there is no temporary folder for the profile");
    return {new std::filesystem::path(name), [](const std::filesystem::path* folder) {
                std::error_code ignored;
                remove_all(*std::unique_ptr<const std::filesystem::path>(folder), ignored);
            }};
}

class Session final : public Interpreter {
public:
    explicit Session(Program program)
        : m_api(load(program.library)), m_program(std::move(program)), m_session(started({}))
    {
        m_inputNames = namesOf(m_api.inputCount, m_api.inputName);
        m_outputNames = namesOf(m_api.outputCount, m_api.outputName);
    }

    Sample run(const Sample& inputs) override
    {
        if (inputs.size() != m_inputNames.size())
            fail("it has {} inputs, and got {}", m_inputNames.size(), inputs.size());
        m_inputs.clear();
        m_data.clear();
        for (const Tensor& input : inputs) {
            // The bytes of a message are not aligned.
            const Buffer& data = m_data.emplace_back(Buffer::ofText(input.data.text()));
            Handle made = nullptr;
            check(m_api.createTensor(m_api.memory, data.data(), data.size(), input.shape.data(), input.shape.size(),
                                     onnx::codeOf(input.dtype), &made),
                  "run");
            m_inputs.emplace_back(made, m_api.releaseValue);
        }
        invoke(m_session.get());
        Sample results;
        for (const Owned& output : m_outputs)
            results.push_back(tensorIn(output.get()));
        return results;
    }

    double secondsOfOneMoreRun() override
    {
        const auto start = std::chrono::steady_clock::now();
        invoke(m_session.get());
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    /// A session gives its profile only once, and in a file.
    Trace traceOfOneMoreRun() override
    {
        const auto folder = temporaryFolder();
        const Owned session = started(*folder / "profile");
        // The first run of a session allocates its memory, and the second plans it.
        for (int count = 0; count < 3; ++count)
            invoke(session.get());
        m_outputs.clear();
        char* path = nullptr;
        check(m_api.endProfiling(session.get(), m_api.allocator, &path), "run");
        return lastRunIn(taken(path));
    }

private:
    void check(Status status, std::string_view action) const
    {
        if (const Owned owner(status, m_api.releaseStatus); owner)
            throw RuntimeRefused(
                fmt::format("ONNX Runtime cannot {} it: {}", action, plainReason(m_api.errorMessage(status))));
    }

    std::string taken(char* text) const
    {
        std::string copy = text;
        check(m_api.freeText(m_api.allocator, text), "run");
        return copy;
    }

    Owned started(const std::string& profilePrefix) const
    {
        constexpr int allOptimizations = 99;
        Handle made = nullptr;
        check(m_api.createOptions(&made), "load");
        const Owned options(made, m_api.releaseOptions);
        // Fused ops lose the names that the profile needs.
        const bool optimizes = m_program.kernels == Kernels::Xnnpack && !m_program.isProfiled;
        check(m_api.setOptimizationLevel(made, optimizes ? allOptimizations : 0), "load");
        check(m_api.setThreads(made, m_program.threads), "load");
        if (!profilePrefix.empty())
            check(m_api.enableProfiling(made, profilePrefix.c_str()), "load");
        if (const Buffer& weights = m_program.weights.pieces.at(0); !weights.empty()) {
            const std::string name(onnx::weightsName);
            check(m_api.addWeightFiles(made, std::array{name.c_str()}.data(),
                                       std::array<const void*, 1>{weights.data()}.data(),
                                       std::array{weights.size()}.data(), 1),
                  "load");
        }
        const Buffer& model = m_program.model.pieces.at(0);
        check(m_api.createSession(m_api.environment, model.data(), model.size(), options.get(), &made), "load");
        return {made, m_api.releaseSession};
    }

    std::vector<std::string> namesOf(decltype(Api::inputCount) countOf, decltype(Api::inputName) nameAt) const
    {
        std::size_t count = 0;
        check(countOf(m_session.get(), &count), "load");
        std::vector<std::string> names;
        for (char* name = nullptr; names.size() < count; names.push_back(taken(name)))
            check(nameAt(m_session.get(), names.size(), m_api.allocator, &name), "load");
        return names;
    }

    void invoke(Handle session)
    {
        const auto pointersTo = [](const std::vector<std::string>& names) {
            std::vector<const char*> pointers(names.size());
            std::ranges::transform(names, pointers.begin(), [](const std::string& name) { return name.c_str(); });
            return pointers;
        };
        std::vector<Handle> inputs(m_inputs.size());
        std::ranges::transform(m_inputs, inputs.begin(), &Owned::get);
        std::vector<Handle> outputs(m_outputNames.size());
        m_outputs.clear();
        check(m_api.run(session, nullptr, pointersTo(m_inputNames).data(), inputs.data(), inputs.size(),
                        pointersTo(m_outputNames).data(), outputs.size(), outputs.data()),
              "run");
        for (Handle output : outputs)
            m_outputs.emplace_back(output, m_api.releaseValue);
    }

    Tensor tensorIn(Handle value) const
    {
        int isTensor = 0;
        if (value)
            check(m_api.isTensor(value, &isTensor), "run");
        if (isTensor == 0)
            fail("an output is a sequence, a map or absent, and only tensors can be compared");
        Handle made = nullptr;
        check(m_api.tensorType(value, &made), "run");
        const Owned described(made, m_api.releaseType);
        int code = 0;
        std::size_t rank = 0;
        check(m_api.elementType(made, &code), "run");
        check(m_api.rank(made, &rank), "run");
        TensorType type{onnx::dtypeOf(code), Shape(rank)};
        check(m_api.dimensions(made, type.shape.data(), rank), "run");
        const auto size = bitWidth(type.dtype) > 0 ? type.byteCount() : std::nullopt;
        if (!size)
            fail("an output of {} cannot be compared", typeText(type));
        void* data = nullptr;
        check(m_api.tensorData(value, &data), "run");
        return {type.dtype, type.shape,
                Buffer(nullptr, {static_cast<const std::uint8_t*>(data), static_cast<std::size_t>(*size)})};
    }

    const Api& m_api;
    Program m_program;
    Owned m_session;
    std::vector<std::string> m_inputNames;
    std::vector<std::string> m_outputNames;
    std::vector<Buffer> m_data;
    std::vector<Owned> m_inputs;
    std::vector<Owned> m_outputs;
};

} // namespace

std::unique_ptr<Interpreter> interpreterFor(const Program& program)
{
    load(program.library);
    return program.model.pieces.empty() || program.model.pieces.front().empty() ? nullptr
                                                                                : std::make_unique<Session>(program);
}

} // namespace graft::onnxruntime
