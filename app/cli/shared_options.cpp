#include "app/cli/shared_options.h"

#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/graph/names.h"
#include "core/io/file.h"
#include "core/rewrite/catalog.h"

namespace graft::cli {

const CLI::Validator withoutSpaces(
    [](std::string& word) {
        word = std::string(graft::trimmed(word));
        return std::string();
    },
    "");

CLI::Option* oneOf(CLI::Option* option, const std::vector<std::string>& names)
{
    return option->transform(CLI::IsMember(names, CLI::ignore_case))->transform(withoutSpaces);
}

CLI::App* SharedOptions::withModel(CLI::App* command)
{
    command->add_option("MODEL", m_arguments.model, "The model to read")->required();
    return command;
}

CLI::App* SharedOptions::withOutput(CLI::App* command, const char* description)
{
    command->add_option("-o,--output", m_arguments.output, description)->required();
    return command;
}

CLI::App* SharedOptions::withCut(CLI::App* command)
{
    addList(command, "--inputs", m_arguments.inputs, "Make these tensors the inputs");
    addList(command, "--outputs", m_arguments.outputs, "Make these tensors the outputs");
    return command;
}

void SharedOptions::withData(CLI::App* command)
{
    DataChoice& data = m_arguments.choices.data;
    const auto setPath = [&data](const std::string& path) { data.path = path; };
    command
        ->add_option_function<std::string>(
            "--data", setPath, "Sample inputs: a picture, a .npy, .npz, .wav, .csv or .bin file, or a folder of those")
        ->type_name("PATH");
    SampleFormat& format = data.format;
    const auto setRange = [&format](const std::pair<float, float>& range) {
        format.range = Range{range.first, range.second};
    };
    command
        ->add_option_function<std::pair<float, float>>(
            "--value-range", setRange,
            "What black and white in a picture become, unless the model says; usually 0,1 or -1,1 or 0,255")
        ->delimiter(',')
        ->transform(withoutSpaces)
        ->type_name("LOW,HIGH");
    addList(command, "--mean", format.means, "Then subtract this, or one number for each channel")
        ->transform(withoutSpaces)
        ->type_name("R,G,B");
    addList(command, "--std", format.deviations, "Then divide by this, or by one number for each channel")
        ->transform(withoutSpaces)
        ->type_name("R,G,B");
    command->add_flag("--bgr", format.isBgr, "Read pictures as blue, green, red");
    const auto setRawType = [&format](const std::string& name) { format.rawType = rawTypeNamed(name); };
    command
        ->add_option_function<std::string>("--raw-type", setRawType,
                                           "The type in .bin files; the input's own unless given")
        ->type_name("TYPE");
}

void SharedOptions::withRules(CLI::App* command, const char* description)
{
    addList(command, "--rules", m_arguments.rules, description);
    withRuleFiles(command);
    withLimits(command);
    command->add_option("--bits", m_arguments.choices.fakeQuantBits, "The bits of a new FakeQuant; 8 unless given")
        ->check(CLI::Range(2, 16))
        ->each([this](const std::string&) { m_arguments.givesBits = true; });
    command->add_flag("--narrow-range", m_arguments.choices.narrowRange,
                      "Give a new FakeQuant on weights a narrow range");
}

void SharedOptions::withRuleFiles(CLI::App* command)
{
    const auto load = [this](const std::string& path) {
        RuleList& own = m_arguments.choices.own;
        const std::size_t count = own.size();
        withFile("use", path, [&] { addOwnRules(own, readRuleFile(path)); });
        if (own.size() == count)
            failFully("Cannot use {}: it has no rules.", path);
    };
    command->add_option_function<std::string>("--rule-file", load, "Add your own rules")
        ->trigger_on_parse()
        ->type_name("FILE");
}

void SharedOptions::withLimits(CLI::App* command)
{
    const auto setRuntime = [this](const std::string& typed) {
        m_arguments.choices.runtime = tflite::releaseNamed(typed);
    };
    command
        ->add_option_function<std::string>("--runtime", setRuntime,
                                           "Add no op that this release of TensorFlow Lite lacks")
        ->type_name("2.4");
    addList(command, "--skip-rule", m_arguments.choices.skipped, "Leave these rules out");
}

CLI::Option* SharedOptions::withTarget(CLI::App* command, const char* description)
{
    return oneOf(command->add_option("--target", m_arguments.choices.target, description), {"cpu", "gpu", "micro"});
}

void SharedOptions::withNoVerify(CLI::App* command)
{
    command->add_flag("--no-verify", m_arguments.noVerify, "Do not check the steps or the result on the runtime");
}

void SharedOptions::withReport(CLI::App* command)
{
    command->add_option("--report", m_arguments.report, "Also write the steps as a page with pictures")
        ->type_name("FILE.html");
}

void SharedOptions::withRecords(CLI::App* command)
{
    withReport(command);
    command->add_option("--save-recipe", m_arguments.recipeOutput, "Also write the steps as a recipe")
        ->type_name("FILE");
}

void SharedOptions::withInterfaceTypes(CLI::App* command)
{
    const std::vector<std::string> types{"float", "float32", "int8", "uint8", "int16"};
    oneOf(command->add_option("--input-type", m_arguments.inputType, "The type of the inputs"), types);
    oneOf(command->add_option("--output-type", m_arguments.outputType, "The type of the outputs"), types);
}

void SharedOptions::withDepth(CLI::App* command, const char* description)
{
    command->add_option("--depth", m_arguments.depth, description)
        ->check(CLI::Range(1, INT_MAX).description(""))
        ->type_name("N");
}

void SharedOptions::withSums(CLI::App* command)
{
    using enum SummedBy;
    addChoice(command, "--by", m_arguments.summedBy, "What a row is; op unless given",
              {{"op", Op}, {"type", Type}, {"group", Group}});
}

} // namespace graft::cli
